"""An axial compressor as data: its walls and its blade rows. SI units; angles in degrees."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, hint
from turbostudy.physics.cascade.sections import BladeSection

USUAL_CLEARANCE = 0.0016  # of a rotor's tip radius, where none is given
USUAL_EDGE = 0.006  # thickness over chord, likewise


@dataclass(frozen=True, eq=False)
class Row:
    """A blade row. Arrays hold a value a section, from hub to tip.

    Metal angles lie on each section's cone, from the meridional direction: positive against rotation for a rotor,
    and with it for a stator. Thicknesses and positions are fractions of the chord, as in `BladeSection`.
    """

    name: str
    rotor: bool
    blades: int
    leading: Floats  # (sections, 2): z and r of the leading edge
    trailing: Floats
    metal_in: Floats
    metal_out: Floats
    chord: Floats
    thickness: Floats
    leading_edge: Floats
    trailing_edge: Floats
    transition_angle: Floats
    transition_position: Floats
    thickness_position: Floats
    family: str = "mca"
    clearance: float = 0.0  # at a rotor's tip or a stator's hub
    shroud_span: float = 0.5  # a part-span shroud's fraction of the span from the hub
    shroud_thickness: float = 0.0
    bleed: float = 0.0  # the fraction of the machine's inlet flow that leaves behind this row
    blockage: float | None = None  # at the trailing edge; the closure estimates it if None
    schedule: tuple[tuple[float, float], ...] = ()  # (speed in per cent, degrees added to the metal angles)

    @property
    def sign(self) -> float:
        """What the metal angles are multiplied by to make camber positive: -1 for an inlet guide vane."""
        return 1.0 if self.rotor or np.mean(self.metal_in - self.metal_out) >= 0 else -1.0

    @property
    def radius(self) -> Floats:
        return (self.leading[:, 1] + self.trailing[:, 1]) / 2

    @property
    def span(self) -> Floats:
        """Each section's fraction of the way from the first to the last."""
        return (self.radius - self.radius[0]) / (self.radius[-1] - self.radius[0])

    @property
    def solidity(self) -> Floats:
        return self.blades * self.chord / (2 * np.pi * self.radius)

    @cached_property
    def sections(self) -> list[BladeSection]:
        sign = self.sign
        columns = (
            *(sign * self.metal_in, sign * self.metal_out, self.solidity, self.thickness, self.leading_edge),
            *(self.trailing_edge, sign * self.transition_angle, self.transition_position, self.thickness_position),
        )
        return [BladeSection(self.family, *values) for values in np.column_stack(columns).tolist()]

    def reshaped(self, *, inlet: Any = 0.0, outlet: Any = 0.0, chord: Any = 1.0) -> Self:
        """With degrees added to the metal angles and the chord multiplied; each a number, or one a section.

        A section keeps its middle, its cone and its thickness ratios, so its edges move.
        """
        transition = self.transition_angle + inlet + (np.asarray(outlet) - inlet) * self.transition_position
        turned = replace(
            self,
            metal_in=self.metal_in + inlet,
            metal_out=self.metal_out + outlet,
            transition_angle=transition,
            chord=self.chord * chord,
        )
        old, new = (np.cos(np.radians([each.stagger for each in row.sections])) for row in (self, turned))
        middle = (self.leading + self.trailing) / 2
        half = (self.trailing - middle) * (chord * new / old)[:, None]
        return replace(turned, leading=middle - half, trailing=middle + half)


@dataclass(frozen=True, eq=False)
class Machine:
    """The walls and blade rows of an axial compressor; `load_machine` reads one.

    `hub` and `casing` are (points, 2): z and r. Speed and flow are corrected to 288.15 K and 101325 Pa.
    """

    title: str
    rpm: float  # at 100 % speed
    hub: Floats
    casing: Floats
    rows: tuple[Row, ...]
    inlet_blockage: float = 0.025
    mixing: float = 0.002  # ε/(Vx·L), with L the length of a stage
    family: str = ""  # machines that share one are held out of training together
    closure: str | None = None  # a name or a file, used unless another is asked for
    tables: Mapping[str, Path] = field(default_factory=dict)  # every file read, by its role

    def row(self, name: str) -> Row:
        for row in self.rows:
            if row.name == name:
                return row
        raise InputError(f"{self.title} has no row '{name}'; {hint(name, [row.name for row in self.rows])}")

    def with_row(self, row: Row) -> Self:
        """With `row` in place of the one of its name."""
        old = self.row(row.name)
        return replace(self, rows=tuple(row if each is old else each for each in self.rows))

    def settings(self, rpm: float) -> tuple[float, ...]:
        """The degrees that each row's schedule adds at this speed."""
        speed = 100 * rpm / self.rpm
        return tuple(float(np.interp(speed, *np.array(row.schedule).T)) if row.schedule else 0.0 for row in self.rows)

    def set_for(self, rpm: float) -> Self:
        """With the stators turned to their settings for this speed, and no schedules left."""
        pairs = zip(self.rows, self.settings(rpm), strict=True)
        rows = (row.reshaped(inlet=angle, outlet=angle) if angle else row for row, angle in pairs)
        return replace(self, rows=tuple(replace(row, schedule=()) for row in rows))
