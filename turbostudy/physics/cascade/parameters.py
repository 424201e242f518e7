"""The names, units, ranges and defaults of a cascade's inputs and responses. Imports no numerical library."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from turbostudy.errors import InputError


class Parameter(NamedTuple):
    default: float | None
    low: float
    high: float
    unit: str = ""

    def check(self, name: str, value: Any) -> None:
        if isinstance(value, str | bool):
            raise InputError(f"{name} = {value!r} must be a number")
        if not self.low <= value <= self.high:
            raise InputError(f"{name} = {value:.4g} is outside the models' range; give {self.low:g} to {self.high:g}")


TURBINE = {
    "metal_in": Parameter(35.0, -60, 75, "deg"),
    "metal_out": Parameter(-57.0, -82, -20, "deg"),
    "stagger": Parameter(-28.2, -75, 20, "deg"),
    "solidity": Parameter(1.845, 0.5, 4),
    "leading_edge": Parameter(0.0496, 0.002, 0.4),
    "trailing_edge": Parameter(0.0256, 0.001, 0.15),
    "wedge_angle": Parameter(18.0, 1, 100, "deg"),
    "unguided_turning": Parameter(6.5, 0.1, 40, "deg"),
    "opening": Parameter(None, 0.05, 0.95),
}
COMPRESSOR = {
    "metal_in": Parameter(45.0, -10, 80, "deg"),
    "metal_out": Parameter(15.0, -40, 75, "deg"),
    "solidity": Parameter(1.25, 0.3, 3),
    "thickness": Parameter(0.08, 0.01, 0.25),
}
_EDGES = {"leading_edge": Parameter(0.005, 0.001, 0.05), "trailing_edge": Parameter(0.005, 0.001, 0.05)}
_TWO_ARCS = {
    "transition_angle": Parameter(None, -40, 80, "deg"),
    "transition_position": Parameter(0.5, 0.1, 0.9),
    "thickness_position": Parameter(0.5, 0.2, 0.8),
}
_TABULATED = {"solidity": Parameter(None, 0.3, 4), "stagger": Parameter(None, -75, 80, "deg")}
INFLOW = {
    "inlet_angle": Parameter(None, -80, 80, "deg"),
    "mach": Parameter(0.1, 0.001, 1.6),
    "reynolds": Parameter(5e5, 1e4, 1e8),
    "avdr": Parameter(1.0, 0.7, 1.5),
    "exit_mach": Parameter(None, 0.001, 1.4),
    "turbulence": Parameter(1.0, 0.01, 30),
    "aspect_ratio": Parameter(None, 0.3, math.inf),
    "wall_layer": Parameter(0.01, 0, 0.1),
}
SIZE = {"chord": Parameter(50.0, 0.1, 1e4, "mm"), "blades": Parameter(51, 3, 500)}  # for geometry files only
_RIVALS = (("inlet_angle", "incidence"), ("mach", "exit_mach"))


def shape(family: str, *, tabulated: bool = False) -> dict[str, Parameter]:
    if tabulated:
        return _TABULATED
    if family == "turbine":
        return TURBINE
    return COMPRESSOR | {"dca": _EDGES, "mca": _EDGES | _TWO_ARCS}.get(family, {})


def of(family: str, *, tabulated: bool = False) -> dict[str, Parameter]:
    unused = () if family == "turbine" else ("exit_mach", "wall_layer")
    inflow = {name: each for name, each in INFLOW.items() if name not in unused}
    return shape(family, tabulated=tabulated) | inflow | {"incidence": Parameter(0.0, -60, 60, "deg")} | SIZE


def refuse_rivals(names: Collection[str]) -> None:
    for one, other in _RIVALS:
        if one in names and other in names:
            raise InputError(f"'{one}' and '{other}' each fix the other; keep one")


def responses(model: str) -> dict[str, str]:
    """Name to unit."""
    own = ("incidence_loss", "shock_loss") if model == "correlations" else ("peak_mach", "separated")
    return (
        dict.fromkeys(("loss", "profile_loss", "trailing_edge_loss", "secondary_loss", *own), "")
        | dict.fromkeys(("exit_angle", "turning", "low_incidence", "high_incidence", "incidence_range"), "deg")
        | dict.fromkeys(("inlet_mach", "outlet_mach", "flow", "loading", "choke_margin"), "")
        | dict.fromkeys(("area", "throat", "max_thickness"), "")
    )
