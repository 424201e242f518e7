"""Fitting the mean-path model to a measured curve."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.optimize import least_squares

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, hint
from turbostudy.physics.torque_converter.converter import Converter
lazy from turbostudy.physics import cfd
lazy from turbostudy.physics.columns import filled, optional, refuse_lookalikes, required
lazy from turbostudy.tables import read_table

LOSS_CONSTANTS = ("friction_factor", "shock_factor")
BLADE_ANGLES = tuple(f"{element}{edge}_angle" for element in ("pump_", "", "stator_") for edge in ("inlet", "exit"))
MOST_POINTS = 100_000
_POUND_FOOT, _KILOGRAM_METRE = 1.3558179, 9.80665  # N m
_WORST_MATCH = 0.2  # rms, relative; a fit that is worse has the wrong converter or the wrong units
_SCATTER = 0.01  # of a measured torque ratio or K-factor, relative
_ANGLE_DOUBT, _FACTOR_DOUBT = 5.0, 0.3  # how far a parameter may move for the price of one point's scatter


@dataclass(frozen=True)
class MeasuredCurve:
    """A converter's test. `k_factor`, in rpm/√(N m), may be NaN where capacity was not measured."""

    speed_ratio: Floats
    torque_ratio: Floats
    k_factor: Floats
    torque_factor: Floats | None = None  # pump torque / (ρ Ω² D⁵)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """From a table of speed_ratio, torque_ratio and perhaps k_factor or torque_factor; or from CFD exports."""

        if Path(path).is_dir() or "torque_ratio" not in (table := read_table(path)):
            try:
                curve = cfd.read_converter(path)
            except RunFailed as failure:
                raise InputError(f"{path}: {failure}") from None
            except InputError:
                if Path(path).is_dir():
                    raise
            else:
                return cls(*(curve[each.name] for each in fields(cls)))
        table = filled(table, "speed_ratio", "torque_ratio")
        if not 0 < len(table) <= MOST_POINTS:
            raise InputError(
                f"{path}: has {len(table)} points with both speed_ratio and torque_ratio; give 1 to {MOST_POINTS:,}"
            )
        speed, torque = required(table, "speed_ratio", -1e-12, 1), required(table, "torque_ratio", 0.01, 10)
        if (efficiency := speed * torque).max() > 1.05:
            raise InputError(
                f"{path}, row {table.lines[efficiency.argmax()]}: speed_ratio times torque_ratio is "
                f"{efficiency.max():.3g}, but that is the efficiency; give both as turbine over pump"
            )
        refuse_lookalikes(table, ["k_factor", "torque_factor"])
        k_factor = optional(table, "k_factor", 0.01, 1e6)
        unit = table.unit("k_factor").lower() if "k_factor" in table else ""
        torque_unit = _POUND_FOOT if "ft" in unit else _KILOGRAM_METRE if "kg" in unit else 1.0
        k_factor = k_factor * (30 / np.pi if "rad" in unit else 1.0) / np.sqrt(torque_unit)
        return cls(speed, torque, k_factor, optional(table, "torque_factor", 1e-9, 1))

    @property
    def freewheels(self) -> bool:
        """A torque ratio below 0.97 is taken to mean that the rig's stator was fixed."""
        return bool(self.torque_ratio.min() > 0.97)

    def columns(self, diameter: object, density: object) -> dict[str, Floats]:
        """Every quantity by name. Given numbers for diameter (mm) and density, each capacity implies the other."""
        k_factor = self.k_factor
        factor = np.full(len(k_factor), np.nan) if self.torque_factor is None else self.torque_factor
        if isinstance(diameter, float) and isinstance(density, float):
            product = (30 / np.pi) ** 2 / (density * (diameter / 1e3) ** 5)  # of the torque factor and K²
            k_factor = np.where(np.isnan(k_factor), np.sqrt(product / factor), k_factor)
            factor = np.where(np.isnan(factor), product / k_factor**2, factor)
        efficiency = self.speed_ratio * self.torque_ratio
        return vars(self) | {"efficiency": efficiency, "k_factor": k_factor, "torque_factor": factor}


@dataclass(frozen=True)
class Calibration:
    converter: Converter
    fitted: dict[str, float]
    torque_ratio_error: float  # rms, relative
    k_factor_error: float  # rms, relative; NaN if not measured
    k_factor_scale: float = 1.0  # measured over modelled, where capacity was matched in shape only

    @property
    def errors(self) -> str:
        """In words."""
        capacity = f" and the K-factor to {self.k_factor_error:.1%}" if np.isfinite(self.k_factor_error) else ""
        return f"the measured torque ratio to {self.torque_ratio_error:.1%}{capacity} rms"

    def require_match(self) -> None:
        if np.fmax(self.torque_ratio_error, self.k_factor_error) > _WORST_MATCH:
            raise InputError(
                f"the best fit matches {self.errors}, worse than {_WORST_MATCH:.0%}; check that k_factor is in "
                "rpm/√(N m), describe the tested unit in 'constants', or let more move in 'calibrate'"
            )


def calibrate(
    converter: Converter,
    curve: MeasuredCurve,
    parameters: Sequence[str] = LOSS_CONSTANTS,
    *,
    same_size: bool = True,
) -> Calibration:
    """Fit a converter to a test, moving `parameters` as little as matching the curve needs.

    Add BLADE_ANGLES where the tested unit's blades are unknown. With `same_size` false, capacity is matched
    in shape only.
    """
    known = [name for name, value in asdict(converter).items() if value is not None and not name.endswith("blades")]
    for name in parameters:
        if name not in known:
            raise InputError(f"'{name}' cannot be calibrated; {hint(name, known)}")
    if not parameters:
        raise InputError("there is nothing to calibrate; name a parameter, such as friction_factor")
    k_factor = curve.columns(float(converter.active_diameter), float(converter.density))["k_factor"]
    has_capacity = np.isfinite(k_factor)

    def moved(steps: Floats) -> dict[str, Any]:
        return {
            name: getattr(converter, name) + _ANGLE_DOUBT * step
            if name.endswith("angle")
            else getattr(converter, name) * float(np.exp(_FACTOR_DOUBT * step))
            for name, step in zip(parameters, steps.tolist(), strict=True)
        }

    def errors(steps: Floats) -> tuple[Floats, Floats, float]:
        """In torque ratio, in the logarithm of K, and the part of that which is put down to size."""
        model = replace(converter, **moved(steps)).circuit.curve(curve.speed_ratio, freewheel=curve.freewheels)
        capacity = np.nan_to_num(np.log(model.k_factor / k_factor)[has_capacity], nan=1.0)
        offset = float(capacity.mean()) if has_capacity.any() and not same_size else 0.0
        return np.nan_to_num(model.torque_ratio / curve.torque_ratio - 1, nan=1.0), capacity - offset, offset

    def residuals(steps: Floats) -> Floats:
        try:
            return np.concatenate([*(error / _SCATTER for error in errors(steps)[:2]), steps])
        except RunFailed:  # least_squares shortens a step that gives no finite value
            return np.full(len(has_capacity) + has_capacity.sum() + len(steps), np.inf)

    try:
        errors(np.zeros(len(parameters)))
    except RunFailed as failure:
        raise InputError(f"the converter to calibrate cannot be built: {failure}") from None
    # A point at which no flow circulates gives no slope, so start where the fewest are like that.
    axes = np.eye(len(parameters))
    starts = [0 * axes[0], *(size * axis for size in (-1, 1, -3, 3) for axis in axes)]
    start = min(starts, key=lambda each: np.isin(residuals(each), (1 / _SCATTER, np.inf)).sum())
    steps = least_squares(residuals, start).x
    *left, offset = errors(steps)
    torque, capacity = (float(np.sqrt(np.mean(error**2))) if len(error) else np.nan for error in left)
    return Calibration(replace(converter, **moved(steps)), moved(steps), torque, capacity, float(np.exp(-offset)))
