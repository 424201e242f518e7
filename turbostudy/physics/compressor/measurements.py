"""Measured speed lines, and the score of a compressor against them.

Each point is solved at its own speed and throttle, ṁ√TR/PR, and at nothing else that was measured.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.errors import InputError
from turbostudy.physics.compressor.blade_tables import first_known, optional, required
from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.machine import Machine
from turbostudy.physics.compressor.solver import Compressor
from turbostudy.physics.gas import adiabatic_efficiency, temperature_ratio
from turbostudy.tables import read_table

MOST_POINTS = 2000
PRESSURE_CAP, EFFICIENCY_CAP, CHOKE_CAP = 25.0, 10.0, 10.0  # what an unsolved point scores


def measured_points(machine: Machine, path: Path | None = None) -> pd.DataFrame:
    """reading, speed_line_pct, rpm, mass_flow, pressure_ratio, temperature_ratio, efficiency and throttle.

    Lines with no flow, no pressure ratio, or neither temperature ratio nor efficiency are left out.
    """
    if path is None and "measured" not in machine.tables:
        raise InputError(f"{machine.title} has no measured speed lines; add measured_speedlines.csv to its folder")
    table = read_table(path or machine.tables["measured"])
    prefixes = ["", "stage_"] + ["rotor_"] * machine.rows[-1].rotor
    prefix = next((each for each in prefixes if f"{each}pr" in table), "")
    work = first_known(optional(table, f"{prefix}tr"), optional(table, f"{prefix}eta_ad"))
    table = table.subset(np.isfinite(table.numbers("mdot_kg_s") + table.numbers(f"{prefix}pr") + work))
    if not 0 < len(table) <= MOST_POINTS:
        raise InputError(
            f"{table.path}: has {len(table)} complete points; give from 1 to {MOST_POINTS}, each with mdot_kg_s, "
            f"{prefix}pr, and {prefix}tr or {prefix}eta_ad"
        )
    if f"{prefix}eta_ad" in table:
        required(table.subset(np.isfinite(table.numbers(f"{prefix}eta_ad"))), f"{prefix}eta_ad", -5, 1.2)
    speed = optional(table, "speed_line_pct")
    rpm = first_known(optional(table, "rpm"), speed * machine.rpm / 100)
    if not (rpm > 0).all():
        raise InputError(f"{table.path}, row {table.lines[np.argmin(rpm > 0)]}: give rpm or speed_line_pct, above 0")
    flow, ratio = required(table, "mdot_kg_s", 0), required(table, f"{prefix}pr", 0.5, 100)
    efficiency = optional(table, f"{prefix}eta_ad")
    derived = [temperature_ratio(*pair) if pair[1] else np.nan for pair in zip(ratio, efficiency, strict=True)]
    heating = first_known(optional(table, f"{prefix}tr"), np.array(derived))
    if not (heating >= 1).all():
        raise InputError(f"{table.path}, row {table.lines[np.argmin(heating >= 1)]}: {prefix}tr must be at least 1")
    return pd.DataFrame(
        {
            "reading": table.texts("reading") if "reading" in table else [str(line) for line in table.lines],
            "speed_line_pct": first_known(speed, np.round(100 * rpm / machine.rpm / 2.5) * 2.5),
            "rpm": rpm,
            "mass_flow": flow,
            "pressure_ratio": ratio,
            "temperature_ratio": heating,
            "efficiency": first_known(efficiency, np.array(list(map(adiabatic_efficiency, ratio, heating)))),
            "throttle": flow * np.sqrt(heating) / ratio,
        }
    )


def choke_points(points: pd.DataFrame) -> np.ndarray:
    """Marks the most open point of each speed line that is choked: where Δln ṁ/Δln throttle is below 0.15."""
    marks = pd.Series(False, points.index)
    for _, line in points.groupby("speed_line_pct"):
        end = line.loc[line["throttle"].idxmax()]
        if len(lower := line[line["throttle"] <= 0.97 * end["throttle"]]):
            other = lower.loc[lower["throttle"].idxmax()]
            slope = np.log(end["mass_flow"] / other["mass_flow"]) / np.log(end["throttle"] / other["throttle"])
            marks[end.name] = slope < 0.15
    return marks.to_numpy()


def compare(compressor: Compressor, points: pd.DataFrame, at: str = "throttle") -> pd.DataFrame:
    """`points` with the predictions and their errors, uncapped, at equal "throttle" or "mass_flow"."""
    lines = []
    for point in points.itertuples():
        try:
            wanted = getattr(point, at)
            found = compressor.solve(point.rpm, **{at: wanted})
            if not abs(getattr(found, at) / wanted - 1) < 1e-3:
                raise NotConverged(f"the {at} is not reproduced")
            lines.append((found.mass_flow, found.pressure_ratio, found.efficiency, ""))
        except NotConverged as failure:
            lines.append((np.nan, np.nan, np.nan, str(failure)))
    names = ["predicted_mass_flow", "predicted_pressure_ratio", "predicted_efficiency", "cause"]
    table = points.join(pd.DataFrame(lines, points.index, names))
    return table.assign(
        pressure_rise_error_pct=100 * ((table["predicted_pressure_ratio"] - 1) / (table["pressure_ratio"] - 1) - 1),
        efficiency_error_points=100 * (table["predicted_efficiency"] - table["efficiency"]),
        flow_error_pct=100 * (table["predicted_mass_flow"] / table["mass_flow"] - 1),
        choke_point=choke_points(points),
    )


@dataclass(frozen=True)
class Score:
    points: int
    unsolved: int
    capped: int
    pressure_rise_rms_pct: float
    efficiency_rms_points: float
    choke_flow_rms_pct: float | None  # None if no line is choked

    @classmethod
    def of(cls, comparisons: Iterable[pd.DataFrame]) -> "Score":
        """Pooled over the results of `compare`."""
        table = pd.concat(list(comparisons))
        rise, efficiency = table["pressure_rise_error_pct"].abs(), table["efficiency_error_points"].abs()
        choke = table["flow_error_pct"][table["choke_point"]].fillna(CHOKE_CAP)

        def rms(errors: Any, cap: float = np.inf) -> float:
            return float(np.sqrt(np.mean(errors.fillna(cap).clip(upper=cap) ** 2)))

        return cls(
            len(table),
            int((table["cause"] != "").sum()),
            int(((rise > PRESSURE_CAP) | (efficiency > EFFICIENCY_CAP)).sum()),
            rms(rise, PRESSURE_CAP),
            rms(efficiency, EFFICIENCY_CAP),
            rms(choke) if len(choke) else None,
        )
