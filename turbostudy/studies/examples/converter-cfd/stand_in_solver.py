"""Stands in for a CFD code: simulated torque histories on one blade passage of each element, with a fixed stator."""

import sys
import tomllib
from pathlib import Path

import numpy as np

from turbostudy.physics.torque_converter.converter import Converter

case = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
converter = Converter(**case["turbine"])
curve = converter.circuit.curve(case["speed_ratios"], freewheel=False)
on_fluid = np.column_stack([curve.pump_torque, curve.turbine_torque, curve.stator_torque])
on_one_blade = -on_fluid / [converter.pump_blades, converter.blades, converter.stator_blades]

iteration = np.arange(1, case["iterations"] + 1)[:, None]
settling = 1 + 0.8 * np.exp(-iteration / 30) * np.cos(iteration / [7, 9, 5]) + 0.002 * np.sin(iteration / 2)
names = (f"{element} Torque Monitor" for element in ("Pump", "Turbine", "Stator"))
header = ",".join(['"Iteration"', *(f'"{name}: {name} (N-m)"' for name in names)])
Path("exports").mkdir()
for ratio, torques in zip(case["speed_ratios"], on_one_blade, strict=True):
    if np.isnan(torques).any():  # far past coupling, the model's flow stops
        continue
    rows = np.hstack([iteration, torques * settling])
    np.savetxt(f"exports/simulated_sr_{ratio:.2f}.csv", rows, "%.8g", ",", header=header, comments="")
    print(f"Speed ratio {ratio:.2f}: {len(rows)} simulated iterations")
