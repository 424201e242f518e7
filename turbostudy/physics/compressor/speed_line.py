"""A speed line from its stall limit, through choke, to wide-open throttle."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.optimize import minimize_scalar

from turbostudy.physics.compressor.iteration import NotConverged
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.compressor.solver import Compressor
from turbostudy.physics.gas import dynamic_head

_STRIDE = 0.04  # in the logarithm of the throttle
_MOST_STRIDES = 40
_MOST_DIFFUSION = 0.6
_STAGES_THAT_RUN_STALLED = 3  # from this many, a machine works at part speed with its front rows stalled
_LEAST_RISE = 0.55  # of the pressure rise at stall; the line ends there unless the annulus chokes first


def stall_index(point: OperatingPoint) -> tuple[float, str]:
    """The highest of three criteria, each mass-averaged over a row and 1 at stall, and which it is.

    They are Aungier's (2003) on dynamic heads, a diffusion factor of 0.6, and the low-speed stall incidence,
    which is averaged over the rotors too.
    """
    e, edges = point.elements, point.grid.rows["edge"]
    heads = np.reshape([dynamic_head(mach) for mach in np.ravel([e["mach1"], e["mach2"]])], (2, *e.shape))
    ahead, behind = point.nodes["p"][[edges - 1, edges]] * heads / (1 - heads)
    criteria = {
        "Aungier's criterion": e["stall_ratio"] * np.sqrt(ahead / behind),
        "diffusion factor": e["diffusion"] / _MOST_DIFFUSION,
    }
    incidence = (e["beta1"] - e["metal_in"] - e["incidence_ref"]) / e["stall_range"] @ point.weights
    by_row = [
        (float(index), f"{name} in {row}")
        for name, values in criteria.items()
        for row, index in zip(point.grid.names, values @ point.weights, strict=True)
    ]
    return max([*by_row, (float(incidence[point.grid.rows["speed"] > 0].mean()), "rotor incidence")])


@dataclass(frozen=True, eq=False)
class SpeedLine:
    """A compressor at one speed: its `stall`, `peak` and `open_end`, and the `points` between.

    Its ends are found when first asked for. `start` is any point on it, to search from.
    """

    compressor: Compressor
    rpm: float
    start: OperatingPoint | None = None

    def at(self, throttle: float, near: OperatingPoint) -> OperatingPoint:
        return self.compressor.solve(self.rpm, throttle=throttle, start=near)

    def _walk(
        self, point: OperatingPoint, direction: int, beyond: Callable[[OperatingPoint], float]
    ) -> tuple[OperatingPoint, str]:
        """To where `beyond` changes sign; or else to the last solution, with why there is no other."""
        stride, failure, value = _STRIDE, "the throttle can move no further", beyond(point)
        for _ in range(_MOST_STRIDES):
            try:
                new = self.at(point.throttle * math.exp(direction * stride), point)
                new_value = beyond(new)
            except NotConverged as error:
                stride, failure = stride / 3, str(error).partition(": ")[2]
                if stride < _STRIDE / 10:
                    break
                continue
            if (new_value > 0) != (value > 0):
                for _ in range(3):  # false position
                    found = self.at(point.throttle + (new.throttle - point.throttle) * value / (value - new_value), new)
                    if ((left := beyond(found)) > 0) == (value > 0):
                        point, value = found, left
                    else:
                        new, new_value = found, left
                    if abs(left) < 2e-4:
                        break
                return found, ""
            point, value = new, new_value
        return point, failure

    def _past_peak(self, point: OperatingPoint) -> float:
        """The slope of pressure ratio against throttle, in logarithms."""
        return math.log(self.at(1.01 * point.throttle, point).pressure_ratio / point.pressure_ratio) / 0.01

    @cached_property
    def _stall(self) -> tuple[OperatingPoint, str]:
        def excess(point: OperatingPoint) -> float:
            return stall_index(point)[0] - 1

        point = self.start or self.compressor.central_point(self.rpm)
        stalled = excess(point) > 0
        point, failure = self._walk(point, 1 if stalled else -1, excess)
        if failure and stalled:
            criterion = stall_index(point)[1]
            if point.grid.rows["speed"].sum() < _STAGES_THAT_RUN_STALLED:
                raise NotConverged(f"at {self.rpm:.0f} rpm it is stalled at every throttle, by {criterion}")
            point, failure = self._walk(self.at(0.98 * point.throttle, point), -1, self._past_peak)
            end = f"not reached: {failure}" if failure else "the line's peak"
            return point, f"{end}; {criterion} is beyond stall throughout"
        try:
            if self._past_peak(point) > 0:
                return self._walk(point, 1, self._past_peak)[0], "the line's peak"
        except NotConverged:
            pass  # the line is too short to have a peak
        return point, f"not reached: {failure}" if failure else stall_index(point)[1]

    @property
    def stall(self) -> OperatingPoint:
        """The first point, as the throttle closes, that meets a criterion of `stall_index` or is the line's peak.

        If the solutions end before that, it is the last of them and `stall_cause` says so.
        """
        return self._stall[0]

    @property
    def stall_cause(self) -> str:
        return self._stall[1]

    @cached_property
    def open_end(self) -> OperatingPoint:
        least = _LEAST_RISE * (self.stall.pressure_ratio - 1)
        return self._walk(self.stall, 1, lambda point: 1 - (point.pressure_ratio - 1) / least)[0]

    @property
    def choke_flow(self) -> float:
        """The flow at the open end, in kg/s. At low speed no row may be choked there."""
        return self.open_end.mass_flow

    def stall_margin(self, point: OperatingPoint) -> float:
        """NASA's: (PR/ṁ at stall)/(PR/ṁ at `point`) - 1; negative for a point beyond the stall limit."""
        margin = (self.stall.pressure_ratio / self.stall.mass_flow) / (point.pressure_ratio / point.mass_flow) - 1
        return math.copysign(margin, point.throttle - self.stall.throttle)

    def points(self, count: int = 16) -> list[OperatingPoint]:
        """Evenly spaced in throttle, from stall to the open end. Any that has no solution is left out."""
        found = [self.stall]
        for throttle in np.linspace(self.stall.throttle, self.open_end.throttle, count)[1:-1]:
            try:
                found.append(self.at(throttle, found[-1]))
            except NotConverged:
                continue
        return [*found, self.open_end]

    @cached_property
    def peak(self) -> OperatingPoint:
        """The point of highest efficiency."""
        return self.peak_near(self.points(7))

    def peak_near(self, points: Sequence[OperatingPoint]) -> OperatingPoint:
        """The same, sought about the best of these, which are in order of throttle."""

        tried = list(points)
        best = int(np.nanargmax([point.efficiency for point in tried]))

        def shortfall(throttle: float) -> float:
            try:
                tried.append(self.at(throttle, tried[-1]))
            except NotConverged:
                return 1.0
            return 1 - tried[-1].efficiency

        bounds = tried[max(best - 1, 0)].throttle, tried[min(best + 1, len(tried) - 1)].throttle
        minimize_scalar(shortfall, bounds=bounds, method="bounded", options={"xatol": 2e-3 * bounds[0]})
        return tried[int(np.nanargmax([point.efficiency for point in tried]))]
