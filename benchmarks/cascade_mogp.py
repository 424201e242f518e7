"""The full protocol of the cascade-mogp demo. Finished splits are kept in FOLDER, and not fitted again."""

import argparse
from pathlib import Path

import pandas as pd

from turbostudy.studies import examples
from turbostudy.workflows.papers import comparison_protocol as protocol
from turbostudy.workflows.papers.model_comparison import read_comparison

SHAPES = [(8, 4), (16, 8, 4), (32, 16, 8, 4), (64, 32, 16, 8, 4), (32, 16, 8), (64, 32, 16)]


def main(folder, samples, repeats, groups):
    file = examples.copy("cascade-mogp", folder)
    demo, data = read_comparison(file)
    data["stage"] = pd.read_csv(file.with_name(demo.table))["stage"]
    x, y = data[demo.inputs], data[demo.outputs]
    models, parts = protocol.variants(range(1, 6), SHAPES, ["mse", "mae"]), []
    for repeat in range(repeats):
        for count in samples:
            if not (kept := folder / f"{count}_{repeat}.csv").exists():
                pd.DataFrame(protocol.random_split(models, x, y, count, repeat)).to_csv(kept, index=False)
            parts.append(pd.read_csv(kept, keep_default_na=False))
    records = pd.concat(parts, ignore_index=True)
    print(protocol.ranking(records).round(4).to_string(), protocol.sweep(records).round(4).to_string(), sep="\n\n")
    for group in groups:
        scores = {
            f"{each.model} {each.setting}": protocol.groups_held_out(each, x, y, data[group])
            for each in protocol.favourites(models, records)
        }
        print(f"\nEach {group} held out\n{pd.DataFrame(scores).T.sort_values('RMSE').round(4).to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, nargs="+", default=[200, 250, 300])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--groups", nargs="*", choices=["stage", "family"], default=["stage", "family"])
    main(**vars(parser.parse_args()))
