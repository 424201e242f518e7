"""Score compressors against their measured speed lines, with each one and its sibling left out of training.

    python benchmarks/compressor_accuracy.py FOLDER... [--closure NAME] [--brief]

A folder is laid out like a shipped machine's, and the shipped names do as well. Each point is solved at its speed and
throttle. A machine whose first rotor resembles a shipped one's is scored by a closure trained afresh without that
family; any other, by the shipped closure. The last line is JSON, pooled over all points.
"""

import argparse
import json
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from turbostudy.errors import InputError
from turbostudy.physics.compressor import NotConverged, SpeedLine, checked, doubt, load_closure, load_machine
from turbostudy.physics.compressor.closure_files import DEFAULT, NAMES
from turbostudy.physics.compressor.measurements import Score, compare, measured_points
from turbostudy.physics.compressor.validation import related_families, shipped_data, train


@cache
def closure_without(name, families):
    if name == "correlations" or not families:
        return load_closure(name)
    return train(name, shipped_data().without(*families))


def show(label, tables):
    score = Score.of(tables)
    choke = "-" if score.choke_flow_rms_pct is None else f"{score.choke_flow_rms_pct:.2f}"
    print(
        f"{label[:44]:45}{score.points:6}{score.unsolved:9}{score.capped:7}"
        f"{score.pressure_rise_rms_pct:10.2f}{score.efficiency_rms_points:12.2f}{choke:>9}",
        flush=True,
    )
    return score


def details(cases, tables, score):
    frozen = show(
        "All, frozen correlations", [compare(c.with_closure(load_closure("correlations")), p) for c, p in cases]
    )
    if all(getattr(c.closure, "residuals", None) for c, _ in cases):
        show("All, constants only", [compare(c.with_closure(replace(c.closure, residuals=None)), p) for c, p in cases])
    print(
        f"Against the frozen correlations: {score.pressure_rise_rms_pct / frozen.pressure_rise_rms_pct:.2f} times in "
        f"pressure rise, {score.efficiency_rms_points / frozen.efficiency_rms_points:.2f} in efficiency"
    )
    equal = pd.concat(compare(c, p, at="mass_flow") for c, p in cases)
    rise, efficiency = equal["pressure_rise_error_pct"], equal["efficiency_error_points"]
    print(
        f"At equal mass flow: {rise.mean():+.1f} +- {rise.std():.1f} % and {efficiency.mean():+.1f} +- "
        f"{efficiency.std():.1f} points, on the {rise.notna().mean():.0%} of points solved"
    )
    ratios, stalls = [], []
    for (compressor, _), table in zip(cases, tables, strict=True):
        for row in table[table["cause"] == ""].itertuples():
            point = compressor.solve(row.rpm, throttle=row.throttle)
            spread = doubt(compressor, point)
            ratios.append([(getattr(point, key) - getattr(row, key)) / getattr(spread, key) for key in spread._fields])
        for _, line in table.groupby("speed_line_pct"):
            last = line.loc[line["throttle"].idxmin()]
            try:
                stalls.append(100 * (SpeedLine(compressor, last["rpm"]).stall.mass_flow / last["mass_flow"] - 1))
            except NotConverged:
                continue
    if np.isfinite(ratios).any():
        shares = np.mean(np.abs(ratios) < 1.96, axis=0)
        print("Within the 95 % interval: flow {:.0%}, pressure ratio {:.0%}, efficiency {:.0%}".format(*shares))
    if stalls:
        print(f"Stall flow against the lowest measured: {np.mean(stalls):+.1f} +- {np.std(stalls):.1f} %")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--closure", default=DEFAULT, choices=NAMES)
    parser.add_argument("--brief", action="store_true", help="only the scores at equal throttle")
    options = parser.parse_args()
    print(f"{'':45}points unsolved capped    rise %  efficiency  choke %")
    cases, tables = [], []
    for folder in options.folders:
        machine = load_machine(folder)
        if "measured" not in machine.tables:
            print(f"{machine.title}: has no measured speed lines, so it is not scored")
            continue
        closure = closure_without(options.closure, tuple(sorted(related_families(machine))))
        cases.append((checked(machine, closure), measured_points(machine)))
        tables.append(compare(*cases[-1]))
        show(machine.title, tables[-1:])
        for cause in filter(None, tables[-1]["cause"]):
            print(f"    {cause}")
    if not cases:
        raise InputError("no folder has measured speed lines")
    score = show(f"All, {options.closure}", tables)
    if not options.brief:
        details(cases, tables, score)
    names = ("pressure_rise_rms_pct", "efficiency_rms_points", "choke_flow_rms_pct")
    print(
        json.dumps({name: getattr(score, name) for name in names} | {"solved_share": 1 - score.unsolved / score.points})
    )


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
