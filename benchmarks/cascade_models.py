"""The cascade models against the NACA 65 measurements, and what they cost. Usage: cascade_models.py [--folds N]"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from turbostudy.physics.cascade import BladeSection, BladeToBlade, Inflow, TurbineSection, correlate
from turbostudy.physics.cascade.correction import Prediction, held_out

DATA = Path(__file__).parents[2] / "shared" / "data" / "cascades" / "naca65_cascade.csv"
MODELS = {
    "correlations": correlate,
    "blade-to-blade": lambda section, inflow: BladeToBlade(section).solve(inflow).performance,
}


def tested(row):
    camber = 4 * np.degrees(np.arctan(0.1103 * row.camber_cl0))  # of the arc as high as the mean line
    section = BladeSection("naca65", row.stagger_deg + camber / 2, row.stagger_deg - camber / 2, row.solidity, 0.1)
    return section, Inflow(row.beta1_deg, mach=0.085, reynolds=245_000)


def accuracy(folds):
    table = pd.read_csv(DATA)
    exit_angle, loss = (table.beta1_deg - table.turning_deg_derived).to_numpy(), table.loss_derived.to_numpy()
    cases, rows = [tested(row) for row in table.itertuples()], {}
    for name, model in MODELS.items():
        predictions = [Prediction(*case, model(*case)) for case in cases]
        plain = np.array([(each.performance.exit_angle, each.performance.loss) for each in predictions]).T
        corrected = held_out(predictions, exit_angle, loss, table.cascade.to_numpy(), folds)
        for label, (angles, losses) in {name: plain, f"{name}, corrected": corrected}.items():
            for quantity, error in {"turning": exit_angle - angles, "loss": losses - loss}.items():
                rows.setdefault(label, {}).update(
                    {(quantity, "bias"): error.mean(), (quantity, "rms"): np.sqrt(np.mean(error**2))}
                    | {(quantity, "mae"): abs(error).mean()}
                )
    print(f"{len(table)} points on {table.cascade.nunique()} cascades")
    print(pd.DataFrame(rows).T.round(4).to_string())


def cost():
    angles = np.linspace(30, 45, 100_000)
    for name, section in {"compressor": BladeSection("dca", 40, 12, 1.25, 0.08), "turbine": TurbineSection()}.items():
        BladeToBlade(section).solve(Inflow(35, 0.3))
        start = time.process_time()
        correlate(section, Inflow(angles, 0.3))
        middle = time.process_time()
        for angle in angles[::2000]:
            BladeToBlade(section).solve(Inflow(angle, 0.3))
        each = (middle - start) / len(angles), (time.process_time() - middle) / 50
        print(f"{name}: correlations {each[0] * 1e6:.1f} µs a point, blade-to-blade {each[1] * 1e3:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=32, help="32 holds out one cascade at a time")
    accuracy(parser.parse_args().folds)
    cost()
