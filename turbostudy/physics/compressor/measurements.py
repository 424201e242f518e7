"""Measured speed lines, and the score of a compressor against them.

Each point is solved at its own speed and throttle, ṁ√TR/PR, and at nothing else that was measured.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats, Mask
from turbostudy.errors import InputError
from turbostudy.physics.columns import filled, first_known, has, optional, required
from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.machine import Machine
from turbostudy.physics.compressor.solver import Compressor
from turbostudy.physics.gas import SONIC_FLUX, adiabatic_efficiency, temperature_ratio
from turbostudy.tables import Table, read_table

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
    prefix = next((each for each in prefixes if has(table, f"{each}pr")), "")
    table = filled(table, "mdot_kg_s", f"{prefix}pr")
    table = table.subset(np.isfinite(first_known(optional(table, f"{prefix}tr"), optional(table, f"{prefix}eta_ad"))))
    if not 0 < len(table) <= MOST_POINTS:
        raise InputError(
            f"{table.path}: has {len(table)} complete points; give from 1 to {MOST_POINTS:,}, each with mdot_kg_s, "
            f"{prefix}pr, and {prefix}tr or {prefix}eta_ad"
        )
    speed, rpm = _speeds(machine, table)
    flow, ratio = required(table, "mdot_kg_s", 0, _most_flow(machine)), required(table, f"{prefix}pr", 0.5, 100)
    efficiency = optional(table, f"{prefix}eta_ad", -5, 1.2)
    derived = [temperature_ratio(*pair) if pair[1] else np.nan for pair in zip(ratio, efficiency, strict=True)]
    heating = first_known(optional(table, f"{prefix}tr", 1 - 1e-12, 4), np.array(derived))
    if not (heating >= 1).all():
        raise InputError(
            f"{table.path}, row {table.lines[np.argmin(heating >= 1)]}: {prefix}pr and {prefix}eta_ad imply that no "
            f"work is done; correct them, or give {prefix}tr"
        )
    return pd.DataFrame(
        {
            "reading": table.texts("reading") if "reading" in table else [str(line) for line in table.lines],
            "speed_line_pct": speed,
            "rpm": rpm,
            "mass_flow": flow,
            "pressure_ratio": ratio,
            "temperature_ratio": heating,
            "efficiency": first_known(
                efficiency, np.array(list(map(adiabatic_efficiency, ratio, heating, strict=True)))
            ),
            "throttle": flow * np.sqrt(heating) / ratio,
        }
    )


def _speeds(machine: Machine, table: Table) -> tuple[Floats, Floats]:
    """Each point's speed line, in per cent, and its rpm."""
    speed = optional(table, "speed_line_pct", 2, 200)
    rpm = first_known(optional(table, "rpm", 0.02 * machine.rpm, 2 * machine.rpm), speed * machine.rpm / 100)
    if np.isnan(rpm).any():
        raise InputError(f"{table.path}, row {table.lines[np.isnan(rpm).argmax()]}: give rpm or speed_line_pct")
    actual = 100 * rpm / machine.rpm
    if 2 * (far := abs(speed / actual - 1) > 0.15).sum() > len(table):
        at = far.argmax()
        raise InputError(
            f"{table.path}, row {table.lines[at]}: {rpm[at]:g} rpm is {actual[at]:.0f} % of the machine's "
            f"{machine.rpm:g} rpm, but speed_line_pct is {speed[at]:g}; correct one of the three"
        )
    return first_known(speed, np.round(actual / 2.5) * 2.5), rpm


def _most_flow(machine: Machine) -> float:
    """A little over what would choke the annulus ahead of the first row."""
    z = machine.rows[0].leading[:, 0].mean()
    hub, casing = np.interp(z, *machine.hub.T), np.interp(z, *machine.casing.T)
    ends = machine.rows[0].leading[[0, -1], 1]
    return float(f"{1.1 * SONIC_FLUX * np.pi * (max(casing, ends[1]) ** 2 - min(hub, ends[0]) ** 2):.3g}")


def choke_points(points: pd.DataFrame) -> Mask:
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
    def of(cls, comparisons: Iterable[pd.DataFrame]) -> Score:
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
