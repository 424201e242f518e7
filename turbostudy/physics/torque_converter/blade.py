"""A sheet-metal blade between shell and core. Millimetres and degrees; angles as in `conic`."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.torque_converter.conic import Conic
from turbostudy.physics.torque_converter.torus import Meridian, Passage


class Profile(NamedTuple):
    """The design curve's four parameters on the shell or on the core."""

    inlet_angle: float
    exit_angle: float
    offset: float
    conic_factor: float


@dataclass(frozen=True)
class Blade:
    """A blade of eleven parameters: a profile on the shell and one on the core, bias, thickness and count.

    `bias_angle` turns the core curve about the axis, towards rotation, from where both leading edges
    lie in one axial plane.
    """

    passage: Passage
    shell: Profile
    core: Profile
    bias_angle: float
    thickness: float
    count: int

    def __post_init__(self) -> None:
        if self.thickness < 0:
            raise RunFailed(f"the blade thickness, {self.thickness:g} mm, cannot be negative")
        if self.count < 2 or self.count != int(self.count):
            raise RunFailed(f"the blade count, {self.count:g}, must be a whole number, at least 2")
        for name, meridian, curve in self._curves:
            pitch = 2 * np.pi * meridian.r / self.count / np.hypot(1, curve.at(meridian.distance)[1])
            if pitch.min() <= self.thickness:
                raise RunFailed(
                    f"{self.count:g} blades {self.thickness:g} mm thick touch each other at the {name}, where "
                    f"their spacing is {pitch.min():.2f} mm"
                )

    @classmethod
    def from_means(
        cls,
        passage: Passage,
        *,
        inlet_angle: float,
        exit_angle: float,
        scroll_angle: float | None,
        bias_angle: float,
        thickness: float,
        count: int,
        conic_factor: float = 0.5,
    ) -> Self:
        """From six parameters. Shell and core get the design path's curve, scaled to their lengths.

        Scroll does not fix both offset and conic factor, so the offset is solved for. With no scroll
        angle, the end tangents meet half-way along.
        """
        curve = Conic.balanced(passage.path.length, inlet_angle, exit_angle, conic_factor)
        if scroll_angle is not None:
            curve = curve.with_scroll(passage.path, scroll_angle)
        shell, core = (
            Profile(inlet_angle, exit_angle, curve.offset * meridian.length / curve.length, conic_factor)
            for meridian in (passage.shell, passage.core)
        )
        return cls(passage, shell, core, bias_angle, thickness, count)

    @cached_property
    def _curves(self) -> list[tuple[str, Meridian, Conic]]:
        shell, core = self.passage.shell, self.passage.core
        return [
            ("shell", shell, Conic(shell.length, *self.shell)),
            ("core", core, Conic(core.length, *self.core)),
        ]

    @cached_property
    def design_curve(self) -> Conic:
        """The curve on the design path: the mean of the angles, conic factors and tangents' meeting points."""
        inlet, exit_, _, factor = np.mean([self.shell, self.core], axis=0).tolist()
        share = float(np.mean([curve.corner[0] / curve.length for _, _, curve in self._curves]))
        length = self.passage.path.length
        slopes = np.tan(np.radians([inlet - 90, exit_ - 90]))
        return Conic(length, inlet, exit_, length * float(slopes @ [share, 1 - share]), factor)

    @property
    def scroll_angle(self) -> float:
        return self.design_curve.scroll_angle(self.passage.path)

    @cached_property
    def wraps(self) -> tuple[Floats, Floats]:
        """The angles about the axis, in radians, along the shell curve and the core curve."""
        shell, core = (curve.wrap(meridian) for _, meridian, curve in self._curves)
        return shell, core + np.radians(self.bias_angle)

    @cached_property
    def secant(self) -> Floats:
        """Blade length per meridional length, along the design path."""
        return np.hypot(1, self.design_curve.at(self.passage.path.distance)[1])

    @property
    def lean(self) -> Floats:
        """The blade's tilt from the shell's normal, in radians, seen along the blade."""
        shell, core = self.wraps
        return np.arctan(self.passage.path.r * (core - shell) / self.secant / self.passage.width)

    def camber_surface(self) -> Floats:
        """(2, stations, 3): x, y and z of the shell and core curves, between which the blade is ruled."""
        return np.array(
            [
                np.column_stack([meridian.r * np.cos(wrap), meridian.r * np.sin(wrap), meridian.z])
                for (_, meridian, _), wrap in zip(self._curves, self.wraps, strict=True)
            ]
        )
