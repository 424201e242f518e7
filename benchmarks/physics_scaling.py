"""Time the built-in physics' commands at a usual size and at about ten times that.

    python benchmarks/physics_scaling.py ../shared/data [PART_OF_A_NAME...]

Each case is a process of its own, after one that compiles. Times are CPU seconds, start-up included. The large
inputs are simulated: a ten-stage machine laid out as a free vortex, and tables repeated with scatter.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

TIP, OMEGA, AXIAL = 0.35, 857.0, 150.0  # m, rad/s and m/s
CASCADE_STUDY = """
variables.incidence = {{ low = -5, high = 5 }}
evaluator = {{ kind = "cascade", section = "naca65", measured = "{}", constants = {{ thickness = 0.1 }} }}
"""
COMPRESSOR_STUDY = """
variables.speed = {{ low = 90, high = 100 }}
evaluator = {{ kind = "compressor", machine = "{}" }}
baseline = {{}}
"""
CASES = {
    "map, one stage": "map nasa_stage37",
    "map, two stages": "map nasa_two_stage_fan_tp1493",
    "map, ten stages": "map ten",
    "map, one stage, 30 speeds": f"map nasa_stage37 --speeds {','.join(map(str, range(45, 105, 2)))}",
    "map, one stage, 101 streamlines": "map nasa_stage37 --streamlines 101",
    "calibrate, two stages, 21 points": "calibrate nasa_two_stage_fan_tp1493",
    "calibrate, two stages, 210 points": "calibrate nasa_two_stage_fan_tp1493 points.csv",
    "calibrate, ten stages, 80 points": "calibrate ten ten_map/map.csv",
    "train, 665 elements": "train elements_665.csv",
    "train, 5,000 elements": "train elements_5000.csv",
    "train svr, 665 elements": "train elements_665.csv --closure svr",
    "train gpr, 665 elements": "train elements_665.csv --closure gpr",
    "geometry, one stage, wheels": "geometry nasa_stage37.toml --wheel",
    "geometry, ten stages, wheels": "geometry ten.toml --wheel",
    "check, 293 cascade tests": "check tests_293.toml",
    "check, 3,000 cascade tests": "check tests_3000.toml",
}


def blade_table(hubs, swirls, omega, z):
    """A row between two hub radii that takes rVθ from one value to another, with Carter's deviation."""
    r_le, r_te = (np.linspace(hub, TIP, 7) for hub in hubs)
    flow_in, flow_out = (
        np.degrees(np.arctan((omega * r - swirl / r if omega else swirl / r) / AXIAL))
        for r, swirl in zip((r_le, r_te), swirls, strict=True)
    )
    chord = max((TIP - hubs[0]) / 2.2, 0.025)
    metal_in, metal_out = flow_in - 2, flow_out - 0.3 * (flow_in - flow_out) - 0.7
    width = chord * np.cos(np.radians(metal_in + metal_out) / 2)
    edges = {"r_le_m": r_le, "r_te_m": r_te, "z_le_m": z + (chord - width) / 2, "z_te_m": z + (chord + width) / 2}
    blades = {"chord_m": chord, "tmax_over_c": 0.06, "n_blades": round(1.35 * np.pi * (hubs[0] + TIP) / chord)}
    return pd.DataFrame(edges | {"metal_in_deg": metal_in, "metal_out_deg": metal_out} | blades)


def write_machine(folder, stages):
    """With a constant casing and axial velocity."""
    folder.mkdir()
    hub, temperature, z, wall = TIP / 2, 288.15, 0.0, [(-0.3, TIP / 2)]
    for stage in range(1, stages + 1):
        work = 0.3 * (OMEGA * (hub + TIP) / 2) ** 2
        squeeze = (1 + work / (1005 * temperature)) ** -1.05  # of the area, in each row
        temperature += work / 1005
        for name, swirls, omega in (("rotor", (0, work / OMEGA), OMEGA), ("stator", (work / OMEGA, 0), 0)):
            hubs = hub, np.sqrt(TIP**2 - squeeze * (TIP**2 - hub**2))
            table = blade_table(hubs, swirls, omega, z)
            table.to_csv(folder / f"geometry_{name}{stage}.csv", index=False)
            wall += [(table["z_le_m"][0], hubs[0]), (table["z_te_m"][0], hubs[1])]
            hub, z = hubs[1], z + 1.2 * table["chord_m"][0]
    pd.DataFrame(wall, columns=["z_m", "r_m"]).to_csv(folder / "annulus_hub.csv", index=False)
    pd.DataFrame({"z_m": [-0.3, z], "r_m": TIP}).to_csv(folder / "annulus_casing.csv", index=False)
    (folder / "machine.toml").write_text(f"rpm = {OMEGA * 30 / np.pi:.0f}\n")


def repeated(table, rows, scattered):
    if rows == len(table):
        return table
    table = table.sample(rows, replace=True, random_state=0)
    scatter = np.random.default_rng(0).normal(1, 0.003, (rows, len(scattered)))
    return table.assign(**dict((table[scattered] * scatter).items()))


def write_inputs(data):
    write_machine(Path("ten"), 10)
    points = pd.read_csv(data / "compressors/nasa_two_stage_fan_tp1493/measured_speedlines.csv")
    repeated(points, 210, ["mdot_kg_s", "pr"]).to_csv("points.csv", index=False)
    elements = pd.read_csv(data / "compressors/blade_elements.csv")
    for rows in (665, 5000):
        repeated(elements, rows, ["beta_in_deg", "mach_in", "loss_coeff"]).to_csv(f"elements_{rows}.csv", index=False)
    naca = pd.read_csv(data / "cascades/naca65_cascade.csv")
    half = 2 * np.degrees(np.arctan(0.1103 * naca["camber_cl0"]))
    tests = {"metal_in": naca["stagger_deg"] + half, "metal_out": naca["stagger_deg"] - half}
    tests |= {"solidity": naca["solidity"], "inlet_angle": naca["beta1_deg"], "loss": naca["loss_derived"]}
    tests["exit_angle"] = naca["beta1_deg"] - naca["turning_deg_derived"]
    for rows in (293, 3000):
        repeated(pd.DataFrame(tests), rows, ["inlet_angle", "loss"]).to_csv(f"tests_{rows}.csv", index=False)
        Path(f"tests_{rows}.toml").write_text(CASCADE_STUDY.format(f"tests_{rows}.csv"))
    for machine in ("nasa_stage37", "ten"):
        Path(f"{machine}.toml").write_text(COMPRESSOR_STUDY.format(machine))


def timed(command):
    process = subprocess.Popen([sys.executable, "-m", "turbostudy", *command.split()], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return f"{usage.ru_utime + usage.ru_stime:7.1f} s {usage.ru_maxrss / 1e6:5.2f} GB" + "  failed" * bool(status)


def main(data, *wanted):
    data = Path(data).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs(data)
        timed("map nasa_stage55")
        for name, command in CASES.items():
            if not wanted or any(part in name for part in wanted):
                print(f"{name:36}{timed(command)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
