"""Test error, interval coverage and CPU time of AutoSurrogate and GaussianProcess, beside the peers.

Run with OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 RAYON_NUM_THREADS=1.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from surrogate_cases import FUNCTIONS, TABLES, split
from surrogate_peers import PEERS, fit_peer

OURS = ("auto", "gaussian_process")
# The most rows × inputs for the peers whose fits take minutes beyond it; --all-peers lifts these.
AFFORDABLE = {"smt": 800, "egobox": 1300}


def fit(model, x, y, noisy):
    if model in PEERS:
        return fit_peer(model, x, y, noisy)
    from turbostudy.surrogates.catalog import make_model

    fitted = make_model(model).fit(x, y)
    return lambda new: fitted.predict(new, return_std=True)


def measure(model, case, seed, rows=None):
    x, y, new, truth = split(case, seed, rows)
    start = time.process_time()
    predict = fit(model, x, y, case in TABLES)
    seconds = time.process_time() - start
    mean, std = predict(new)
    errors = np.abs(mean - truth)
    coverage = np.mean(errors <= 1.959964 * std)
    return {"rmse": np.sqrt(np.mean(errors**2)) / truth.std(), "coverage": coverage, "seconds": seconds}


def warm_up(models):
    """Imports are not part of a fit's time."""
    for model in models:
        measure(model, "branin", 0, 8)


def summarise(results):
    means = results.groupby(["case", "model"], sort=False).mean()
    rmse = means["rmse"].unstack(sort=False)
    peers = rmse[[name for name in PEERS if name in rmse]]
    table = pd.DataFrame({"best peer": peers.idxmin(axis=1), "its RMSE": peers.min(axis=1)})
    for model in (name for name in OURS if name in rmse):
        table[f"{model} ratio"] = rmse[model] / table["its RMSE"]
        for column in ("coverage", "seconds"):
            table[f"{model[:4]} {column}"] = means[column].xs(model, level="model")
    print(table.to_string(float_format="{:.3g}".format))
    for kind, names in (("functions", FUNCTIONS), ("tables", TABLES)):
        ratios = table[table.index.isin(names)].filter(like="ratio")
        print(f"{kind}: geometric mean", np.exp(np.log(ratios).mean()).round(3).to_dict())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[*FUNCTIONS, *TABLES], choices=[*FUNCTIONS, *TABLES])
    parser.add_argument("--models", nargs="+", default=[*OURS, *PEERS], choices=[*OURS, *PEERS])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--all-peers", action="store_true")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results between runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    warm_up(options.models)
    results = []
    for seed in range(options.seeds):
        for case in options.cases:
            size = split(case, seed)[0].size
            for model in options.models:
                if size > AFFORDABLE.get(model, np.inf) and not options.all_peers:
                    continue
                key = f"{model} {case} {seed}"
                found = cache.get(key) or measure(model, case, seed)
                results.append({"case": case, "model": model} | found)
                if options.cache and model in PEERS:
                    options.cache.write_text(json.dumps(cache := cache | {key: found}))
    summarise(pd.DataFrame(results))


if __name__ == "__main__":
    main()
