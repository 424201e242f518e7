"""Calibrate the mean-path model to four measured torque converters.

    python benchmarks/converter_calibration.py ../shared/data/converters/literature_curves.csv

No geometry comes with the curves, so blade angles are fitted with the loss constants, from one textbook
start. The fit to guo2021, rounded, is the reference converter.
"""

import sys

import numpy as np
import pandas as pd

from turbostudy.physics.torque_converter import Converter, MeasuredCurve, calibrate
from turbostudy.physics.torque_converter.calibration import BLADE_ANGLES, LOSS_CONSTANTS

START = Converter(
    pump_inlet_angle=55.0,
    pump_exit_angle=90.0,
    inlet_angle=140.0,
    exit_angle=30.0,
    stator_inlet_angle=80.0,
    stator_exit_angle=150.0,
    friction_factor=0.04,
    shock_factor=1.0,
)


def main(path):
    for source, rows in pd.read_csv(path).query("kind == 'measured'").groupby("source"):
        absolute = rows["capacity_kind"].iloc[0] != "CC"
        capacity = rows["capacity"].to_numpy()
        k_factor = capacity if absolute else 1 / np.sqrt(capacity)
        curve = MeasuredCurve(rows["speed_ratio"].to_numpy(), rows["torque_ratio"].to_numpy(), k_factor)
        fit = calibrate(START, curve, BLADE_ANGLES + LOSS_CONSTANTS, same_size=absolute)
        print(f"{source}: torque ratio {fit.torque_ratio_error:.1%}, K-factor {fit.k_factor_error:.1%} rms")
        print("   ", {name: round(value, 4) for name, value in fit.fitted.items()})


if __name__ == "__main__":
    main(sys.argv[1])
