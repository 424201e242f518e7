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
    turbine: Count | str = 1
    stator: Count | str = 1


class ConverterSettings(Section):
    files: str = "**/*"  # the exports, as a pattern
    pump: str | None = None  # the torque columns, where their names do not say
    turbine: str | None = None
    stator: str | None = None
    passages: Passages = Field(default_factory=Passages)
    pump_speed: Positive | str | None = None  # rpm
    diameter: Positive | str | None = None  # mm
    density: Positive | str = 860.0  # kg/m³
    balance: Positive = 0.02  # what the three torques may sum to, over the largest
    tolerance: Positive = 0.005  # the drift allowed in a history
    measured: str | None = None  # a test curve, for the report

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
