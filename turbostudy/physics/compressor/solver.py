"""A machine and a closure, solved at a given throttle, mass flow or pressure ratio."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
lazy from scipy.optimize import brentq

from turbostudy.arrays import Floats
from turbostudy.errors import InputError, RunFailed
from turbostudy.physics.compressor.closure import Closure
from turbostudy.physics.compressor.closure_files import load_closure
from turbostudy.physics.compressor.grid import Grid, build_grid
from turbostudy.physics.compressor.iteration import TOLERANCE, Iteration, NotConverged, Target
from turbostudy.physics.compressor.machine import Machine
from turbostudy.physics.compressor.machine_file import load_machine
from turbostudy.physics.compressor.point import OperatingPoint
from turbostudy.physics.gas import SONIC_FLUX, area_ratio

_SOUND_SPEED = 340.3


class Compressor:
    """A machine with a closure, to `solve` at any speed and throttle.

    `machine` and `closure` may be names or paths. `duct_stations` counts those ahead of and behind the blades.
    """

    def __init__(
        self,
        machine: Machine | str | Path,
        closure: Closure | str | Path | None = None,
        *,
        streamlines: int = 12,
        duct_stations: tuple[int, int] = (4, 2),
    ) -> None:
        if not (isinstance(streamlines, int) and 3 <= streamlines <= 101):
            raise InputError(f"streamlines = {streamlines!r} must be a whole number from 3 to 101")
        if min(duct_stations) < 1:
            raise InputError(f"duct_stations = {duct_stations!r} must be at least 1 on each side")
        self.machine = machine if isinstance(machine, Machine) else load_machine(machine)
        closure = closure or self.machine.closure
        self.closure = load_closure(closure) if closure is None or isinstance(closure, str | Path) else closure
        self.duct_stations = duct_stations
        self._bare: dict[tuple[float, ...], Grid] = {}
        self._grids: dict[tuple[float, ...], Grid] = {}
        grid = self.grid(self.machine.rpm)
        first = grid.stations[grid.rows["edge"][0]]
        radii = np.linspace(first["r_hub"], first["r_tip"], streamlines)
        self.fractions = (radii**2 - radii[0] ** 2) / (radii[-1] ** 2 - radii[0] ** 2)

    def with_closure(self, closure: Closure) -> Compressor:
        """Quicker than a new one, as the blades' passages are not measured again."""
        other = object.__new__(Compressor)
        vars(other).update(vars(self), closure=closure, _grids={})
        return other

    def grid(self, rpm: float) -> Grid:
        """With the stators set for this speed, and the closure's blockage and throats."""
        settings = self.machine.settings(rpm)
        if settings not in self._bare:
            self._bare[settings] = build_grid(self.machine.set_for(rpm), self.duct_stations)
        if settings not in self._grids:
            self._grids[settings] = self._blocked(self._bare[settings])
        return self._grids[settings]

    def _blocked(self, grid: Grid) -> Grid:
        stations, rows, constants = grid.stations.copy(), grid.rows.copy(), self.closure.constants
        for k, row in enumerate(self.machine.rows):
            behind = stations["behind"] == k
            if row.blockage is None:
                stations["blockage"][behind] += constants["rotor_blockage" if row.rotor else "stator_blockage"]
                stations["wake"][behind] = constants["wake_blockage"]
            else:
                stations["blockage"][behind] = row.blockage
        rows["discharge"] = np.where(rows["speed"], constants["rotor_discharge"], constants["stator_discharge"])
        rows["shock_share"] = constants["shock_share"]
        return replace(grid, stations=stations, rows=rows)

    def solve(
        self,
        rpm: float | None = None,
        *,
        throttle: float | None = None,
        mass_flow: float | None = None,
        pressure_ratio: float | None = None,
        start: OperatingPoint | None = None,
        tolerance: float = TOLERANCE,
    ) -> OperatingPoint:
        """Give one of `throttle` (ṁ√TR/PR, kg/s), `mass_flow` (kg/s) and `pressure_ratio`.

        A nearby `start` saves sweeps. Raises NotConverged, with the place and the cause, if there is no solution.
        """
        rpm = self.machine.rpm if rpm is None else rpm
        options = {"throttle": throttle, "mass_flow": mass_flow, "pressure_ratio": pressure_ratio}
        given = {name: value for name, value in options.items() if value is not None}
        if len(given) != 1:
            raise InputError("give exactly one of throttle, mass_flow and pressure_ratio")
        for name, value in (given | {"rpm": rpm}).items():
            if not 0 < value < math.inf:
                raise InputError(f"{name} = {value!r} must be a number above 0")
        target = Target(*given.popitem())  # type: ignore[arg-type]
        try:
            if target.kind == "throttle":
                return self._throttled(rpm, target.value, start, tolerance)
            return self._searched(rpm, target, start, tolerance)
        except NotConverged as failure:
            words = target.kind.replace("_", " ")
            raise NotConverged(f"no solution at {rpm:.0f} rpm and {words} {target.value:.5g}: {failure}") from None

    def iteration(self, rpm: float) -> Iteration:
        return Iteration(self.grid(rpm), self.fractions, self.closure, float(rpm))

    def natural_flows(self, rpm: float) -> tuple[float, float]:
        """A rough mass flow and throttle in the middle of the speed line, from the blades' angles."""
        grid = self.grid(rpm)
        rotors = np.flatnonzero(grid.rows["speed"])
        flows = []
        for k in rotors[[0, -1]]:
            station, section = grid.stations[grid.rows["edge"][k] - 1], grid.tables[k, grid.tables.shape[1] // 2]
            speed = rpm * math.pi / 60 * (station["r_hub"] + station["r_tip"])
            mach = min(speed / math.tan(math.radians(max(section["metal_in"] + 4, 25))) / _SOUND_SPEED, 0.65)
            flows.append(0.96 * SONIC_FLUX / area_ratio(mach))
        inlet, outlet = grid.areas[grid.rows["edge"][rotors[0]] - 1], grid.areas[grid.rows["edge"][rotors[-1]]]
        mass_flow = flows[0] * inlet
        squeeze = min(outlet / inlet, 1.0) ** (1.3 * min(rpm / self.machine.rpm, 1.1) ** 2)
        return mass_flow, 0.9 * mass_flow * squeeze

    def _direct(
        self, rpm: float, target: Target, start: Floats | None, tolerance: float, attempts: int
    ) -> OperatingPoint:
        iteration = self.iteration(rpm)
        if start is None:
            mass_flow, throttle = self.natural_flows(rpm)
            if target.kind == "throttle":
                mass_flow, throttle = mass_flow * min(target.value / throttle, 1.0) ** 0.5, target.value
            start = iteration.guess(mass_flow, throttle)
        iteration.converge(target, start, tolerance, attempts)
        return OperatingPoint.of(iteration)

    def _throttled(self, rpm: float, throttle: float, start: OperatingPoint | None, tolerance: float) -> OperatingPoint:
        target = Target("throttle", throttle)
        if start is not None:
            try:
                return self._direct(rpm, target, start.state, tolerance, 1)
            except NotConverged:
                pass
        return self._direct(rpm, target, None, tolerance, 3)

    def central_point(self, rpm: float) -> OperatingPoint:
        """Any solution on this speed line."""
        throttle = self.natural_flows(rpm)[1]
        causes = []
        for factor in (1.0, 1.12, 0.88, 1.3, 0.75, 1.6, 0.6):
            try:
                return self._direct(rpm, Target("throttle", throttle * factor), None, TOLERANCE, 2)
            except NotConverged as failure:
                causes.append(failure)
        raise NotConverged(f"no throttle gives a solution at {rpm:.0f} rpm; at the likeliest, {causes[0]}")

    def _searched(self, rpm: float, target: Target, start: OperatingPoint | None, tolerance: float) -> OperatingPoint:
        """Straight to the target if that works; otherwise along the speed line, which shows why it does not."""
        try:
            point = self._direct(rpm, target, start.state if start else None, tolerance, 1)
            if target.kind == "mass_flow" or point.choked_rows or self._on_falling_side(point):
                return point
        except NotConverged:
            pass
        return self._bracketed(rpm, target, tolerance)

    def _on_falling_side(self, point: OperatingPoint) -> bool:
        """A pressure ratio near the peak is met twice, and only the higher flow is stable."""
        return (
            self._throttled(point.rpm, 1.005 * point.throttle, point, TOLERANCE).pressure_ratio < point.pressure_ratio
        )

    def _bracketed(self, rpm: float, target: Target, tolerance: float) -> OperatingPoint:

        def shortfall(point: OperatingPoint) -> float:
            """Positive if the throttle must open."""
            error = math.log(target.value / getattr(point, target.kind))
            return error if target.kind == "mass_flow" else -error

        def at(throttle: float) -> OperatingPoint:
            return self._throttled(rpm, throttle, point, tolerance)

        point = self.central_point(rpm)
        if target.kind == "pressure_ratio":
            while not self._on_falling_side(point):
                point = at(1.04 * point.throttle)
        opening, stride, limit = shortfall(point) > 0, 0.04, ""
        while stride > 1e-3 and abs(shortfall(point)) > tolerance:
            try:
                new = at(point.throttle * math.exp(stride if opening else -stride))
            except NotConverged as failure:
                stride, limit = stride / 3, f"beyond it {failure}"
                continue
            if (shortfall(new) > 0) != opening:
                return at(brentq(lambda x: shortfall(at(x)), point.throttle, new.throttle, rtol=tolerance))
            if abs(shortfall(new)) > abs(shortfall(point)) - tolerance:
                if opening and point.choked_rows:
                    limit = f"{point.choked_rows[0]} is choked"
                    break
                stride, limit = stride / 3, "the speed line peaks there"
            else:
                point = new
        if abs(shortfall(point)) <= tolerance:
            return point
        raise NotConverged(f"the nearest is {getattr(point, target.kind):.5g}; {limit}")


def checked(machine: Machine, closure: Closure | str | Path | None = None, streamlines: int = 12) -> Compressor:
    """A `Compressor` for a machine that the user wrote.

    A shape that cannot be built raises InputError here, where a design of a study would raise RunFailed.
    """
    try:
        return Compressor(machine, closure, streamlines=streamlines)
    except RunFailed as failure:
        raise InputError(f"{machine.title}: {failure}") from None
