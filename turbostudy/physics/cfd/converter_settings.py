"""How a torque converter's CFD was set up: `[evaluator.converter]`, or converter.toml in a folder of exports."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from turbostudy.errors import located
from turbostudy.settings import Count, Number, Section, explained, read_toml

Positive = Annotated[Number, Field(gt=0)]


class Passages(Section):
    """What each element's torque is multiplied by: its blade count, or the name of the variable that holds it."""

    pump: Count | str = 1
    """The pump's blade count, or the variable that holds it."""
    turbine: Count | str = 1
    """The turbine's blade count, or the variable that holds it."""
    stator: Count | str = 1
    """The stator's blade count, or the variable that holds it."""


class ConverterSettings(Section):
    """Where a converter's torques are in its exports, and the rig that they are of."""

    files: str = "**/*"
    """A pattern for the exports."""
    pump: str | None = None
    """The column of the pump's torque. By default it is found by its name."""
    turbine: str | None = None
    """The column of the turbine's torque. By default it is found by its name."""
    stator: str | None = None
    """The column of the stator's torque. By default it is found by its name."""
    passages: Passages = Field(default_factory=Passages)
    """What each torque is multiplied by, if it is that of one passage."""
    pump_speed: Positive | str | None = None
    """rpm, or the variable that holds it. Without it there is no K-factor."""
    diameter: Positive | str | None = None
    """mm, or the variable that holds it. Without it there is no torque factor."""
    density: Positive | str = 860.0
    """The fluid's, in kg/m³, or the variable that holds it."""
    balance: Positive = 0.02
    """What the three torques may sum to, as a share of the largest."""
    tolerance: Positive = 0.005
    """The drift that a settled history may have, relative to the pump's torque at least."""
    measured: str | None = None
    """A table of test results, which the report lays the CFD over."""

    @classmethod
    def beside(cls, folder: Path) -> Self | None:
        if not (path := folder / "converter.toml").is_file():
            return None
        tables = read_toml(path)
        with located(path), explained(tables):
            return cls(**tables)

    @property
    def names_read(self) -> list[str]:
        given = (*dict(self.passages).values(), self.pump_speed, self.diameter, self.density)
        return [value for value in given if isinstance(value, str)]

    @property
    def point_units(self) -> dict[str, str]:
        """What is known at each speed ratio, name to unit."""
        capacity = {"k_factor": "rpm/√(N m)"} if self.pump_speed else {}
        capacity |= {"torque_factor": ""} if self.pump_speed and self.diameter else {}
        return {"torque_ratio": "", "efficiency": "", "pump_torque": "N*m", **capacity, "past_coupling": ""}

    @property
    def curve_units(self) -> dict[str, str]:
        """What is known of a whole curve."""
        capacity = {f"stall_{name}": unit for name, unit in self.point_units.items() if name.endswith("factor")}
        return {"stall_torque_ratio": "", "peak_efficiency": "", "peak_speed_ratio": "", **capacity}
