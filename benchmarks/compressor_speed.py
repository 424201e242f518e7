"""Time one point of each two-stage fan on 12 streamlines and 18 stations, from a cold start, in CPU time.

    python benchmarks/compressor_speed.py [--peer PYTHON]

PYTHON is an interpreter that has NASA's turbo-design. It predicts no transonic loss or deviation, so it is given
those that turbostudy finds, and solves only the blade rows' exit stations.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np

from turbostudy.physics.compressor import Compressor
from turbostudy.physics.compressor.closure_files import NAMES

FANS = {"pw_two_stage_fan_cr120859": 35.0, "nasa_two_stage_fan_tp1493": 15.9}  # throttles near peak efficiency


def milliseconds(call, repeats=15):
    call()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def case_of(point):
    edges, stations, ratios = point.grid.rows["edge"], point.grid.stations, point.total_pressure @ point.weights
    return {
        "walls": {name: stations[name].tolist() for name in ("z_hub", "r_hub", "z_tip", "r_tip")},
        "rpm": point.rpm,
        "mass_flow": point.mass_flow,
        "pressure_ratio": point.pressure_ratio,
        "rows": [
            {
                "station": int(edge),
                "rotor": bool(row["speed"]),
                "angle": (row["sense"] * elements["beta2"]).tolist(),
                "loss": float(loss @ point.weights),
                "pressure_ratio": ratios[edge] / ratios[edge - 1],
            }
            for edge, row, elements, loss in zip(edges, point.grid.rows, point.elements, point.loss, strict=True)
        ],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", metavar="PYTHON")
    options = parser.parse_args()
    for fan, throttle in FANS.items():
        for closure in NAMES:
            compressor = Compressor(fan, closure, duct_stations=(5, 5))
            point = compressor.solve(throttle=throttle)
            targets = {
                "throttle": throttle,
                "mass_flow": 0.98 * point.mass_flow,
                "pressure_ratio": point.pressure_ratio,
            }
            times = [
                f"{milliseconds(lambda c=compressor, given={name: value}: c.solve(**given)):.1f} ms by {name}"
                for name, value in targets.items()
            ]
            print(f"{fan}, {closure}, {point.nodes.shape}, {point.sweeps} sweeps: {', '.join(times)}", flush=True)
        if options.peer:
            point = Compressor(fan).solve(throttle=throttle)
            script = Path(__file__).with_name("compressor_turbo_design.py")
            done = subprocess.run(
                [options.peer, script], input=json.dumps(case_of(point)), capture_output=True, text=True
            )
            last = (done.stderr if done.returncode else done.stdout).splitlines()[-1]
            print(f"{fan}, turbo-design, given {point}: {last}")


if __name__ == "__main__":
    main()
