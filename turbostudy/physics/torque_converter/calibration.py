"""Fitting the mean-path model to a measured curve."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed, hint
from turbostudy.physics.torque_converter.converter import Converter

LOSS_CONSTANTS = ("friction_factor", "shock_factor")
BLADE_ANGLES = tuple(f"{element}{edge}_angle" for element in ("pump_", "", "stator_") for edge in ("inlet", "exit"))
_CAPACITIES = ("k_factor", "torque_factor")
_SCATTER = 0.01  # of a measured torque ratio or K-factor, relative
_ANGLE_DOUBT, _FACTOR_DOUBT = 5.0, 0.3  # how far a parameter may move for the price of one point's scatter


@dataclass(frozen=True)
class MeasuredCurve:
    """`k_factor`, in rpm/√(N m), may be NaN where capacity was not measured."""

    speed_ratio: Floats
    torque_ratio: Floats
    k_factor: Floats
    torque_factor: Floats | None = None  # pump torque / (ρ Ω² D⁵)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """From a table of speed_ratio, torque_ratio and perhaps k_factor or torque_factor; or from CFD exports."""
        from turbostudy.physics import cfd
        from turbostudy.tables import read_table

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
        speed, torque = table.numbers("speed_ratio"), table.numbers("torque_ratio")
        for line, ratio, multiplied in zip(table.lines, speed, torque, strict=True):
            if not (0 <= ratio < 1 and multiplied > 0):
                raise InputError(f"{path}, row {line}: speed_ratio must be from 0 to below 1, and torque_ratio above 0")
        blank = np.full(len(table), np.nan)
        return cls(speed, torque, *(table.numbers(name) if name in table else blank for name in _CAPACITIES))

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


def calibrate(
    converter: Converter,
    curve: MeasuredCurve,
    parameters: Sequence[str] = LOSS_CONSTANTS,
    *,
    same_size: bool = True,
) -> Calibration:
    """Move `parameters` as little as matching the curve needs.

    Add BLADE_ANGLES where the tested unit's blades are unknown. With `same_size` false, capacity is matched
    in shape only. A torque ratio below 0.97 is taken to mean that the rig's stator was fixed.
    """
    for name in parameters:
        if name not in Converter.units() or not isinstance(getattr(converter, name), float):
            known = [each for each in Converter.units() if isinstance(getattr(converter, each), float)]
            raise InputError(f"'{name}' cannot be calibrated; {hint(name, known)}")
    freewheel = bool(curve.torque_ratio.min() > 0.97)
    has_capacity = np.isfinite(curve.k_factor)

    def moved(steps: Floats) -> dict[str, float]:
        return {
            name: getattr(converter, name) + _ANGLE_DOUBT * step
            if name.endswith("angle")
            else getattr(converter, name) * float(np.exp(_FACTOR_DOUBT * step))
            for name, step in zip(parameters, steps.tolist(), strict=True)
        }

    def errors(steps: Floats) -> tuple[Floats, Floats]:
        model = replace(converter, **moved(steps)).circuit.curve(curve.speed_ratio, freewheel=freewheel)  # type: ignore[arg-type]
        capacity = np.nan_to_num(np.log(model.k_factor / curve.k_factor)[has_capacity], nan=1.0)
        if not same_size and has_capacity.any():
            capacity -= capacity.mean()
        return np.nan_to_num(model.torque_ratio / curve.torque_ratio - 1, nan=1.0), capacity

    def residuals(steps: Floats) -> Floats:
        try:
            return np.concatenate([*(error / _SCATTER for error in errors(steps)), steps])
        except RunFailed:  # least_squares shortens a step that gives no finite value
            return np.full(len(has_capacity) + has_capacity.sum() + len(steps), np.inf)

    errors(np.zeros(len(parameters)))  # an impossible start says why
    steps = least_squares(residuals, np.zeros(len(parameters))).x
    torque, capacity = (float(np.sqrt(np.mean(error**2))) if len(error) else np.nan for error in errors(steps))
    return Calibration(replace(converter, **moved(steps)), moved(steps), torque, capacity)  # type: ignore[arg-type]
