"""Solve, with NASA's turbo-design, the case that compressor_speed.py sends on standard input."""

import json
import sys
import time

import numpy as np
from turbodesign import Inlet, Outlet, Passage, PassageType
from turbodesign.compressor_spool import CompressorSpool
from turbodesign.loss.fixedpressureloss import FixedPressureLoss
from turbodesign.row_factory import make_rotor_row, make_stator_row

case = json.load(sys.stdin)
walls = {name: np.array(values) for name, values in case["walls"].items()}
# A station that leans forwards gets a negative area there, so the casing is given on the hub's z, a little behind it.
walls["r_tip"], walls["z_tip"] = np.interp(walls["z_hub"], walls["z_tip"], walls["r_tip"]), walls["z_hub"] + 0.01


def fractions(wall):
    lengths = np.append(0, np.cumsum(np.hypot(np.diff(walls[f"z_{wall}"]), np.diff(walls[f"r_{wall}"]))))
    return lengths / lengths[-1]


def solve():
    passage = Passage(walls["z_hub"], walls["r_hub"], walls["z_tip"], walls["r_tip"], passageType=PassageType.Axial)
    inlet, outlet = Inlet(hub_location=0), Outlet(num_streamlines=12)
    inlet.init_total(101325.0, 288.15, M=0.5)
    outlet.init_total(101325.0 * case["pressure_ratio"], 0.5)
    rows = []
    for index, given in enumerate(case["rows"]):
        make = make_rotor_row if given["rotor"] else make_stator_row
        where = given["station"]
        row = make(fractions("hub")[where], given["angle"], FixedPressureLoss(given["loss"]), given["pressure_ratio"])
        row.shroud_location = fractions("tip")[where]
        row.stage_id = index // 2
        rows.append(row)
    spool = CompressorSpool(passage, case["mass_flow"], inlet, outlet, rows, num_streamlines=12, rpm=case["rpm"])
    start = time.process_time()
    spool.solve()
    return f"{1000 * (time.process_time() - start):.0f} ms, pressure ratio {spool.overall_pressure_ratio():.3f}"


print(solve())
