"""Sweeps repeated until streamlines, flows and closure agree."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.cascade.losses import MOST_LOSS
from turbostudy.physics.compressor.acceleration import Anderson
from turbostudy.physics.compressor.closure import Closure
from turbostudy.physics.compressor.grid import Grid
from turbostudy.physics.compressor.records import ELEMENT, NODE, as_floats
from turbostudy.physics.compressor.station import CHOKED, REVERSED, SOLVED, mean_totals
from turbostudy.physics.compressor.streamlines import relax, trace
from turbostudy.physics.compressor.sweep import describe, look_up, march, misplacement
from turbostudy.physics.gas import AIR, STANDARD_TEMPERATURE, Gas, enthalpy

TOLERANCE = 2e-5  # on the unrelaxed residuals: fractions of the span and of the flow, loss, and radians
_ATTEMPTS = ((8, 0.8, 60), (5, 0.35, 100), (0, 0.2, 300))  # Anderson's depth, damping, sweeps
_ROTOR_GAIN = 0.4  # the part of a change in corrected flow behind a rotor that reaches its inlet


class NotConverged(RunFailed):
    """No solution was found. The message says where and why."""


class Target(NamedTuple):
    """What fixes the operating point. "flow" is the mass flow with every exit swirl given, or no blades."""

    kind: Literal["throttle", "mass_flow", "pressure_ratio", "flow"]
    value: float


class State(NamedTuple):
    """Views of one vector of unknowns, or of their residuals."""

    vector: Floats
    position: Floats
    log_vm: Floats
    closure: Floats  # (rows, streamlines, 2): deviation and loss
    flows: Floats


@dataclass(eq=False)
class Iteration:
    """The working arrays of one point. `fractions` is the share of the flow inside each streamline."""

    grid: Grid
    fractions: Floats
    closure: Closure | None = None
    rpm: float = 0.0
    gas: Gas = AIR

    def __post_init__(self) -> None:
        stations, rows, lines = len(self.grid.stations), len(self.grid.rows), len(self.fractions)
        self.weights = np.convolve(np.diff(self.fractions), [0.5, 0.5])
        self.inlet = np.zeros((3, lines))  # h0, entropy and rVθ
        self.inlet[0] = enthalpy(self.gas, STANDARD_TEMPERATURE)
        self.swirl = np.full((rows, lines), np.nan)  # rVθ behind each row, in design mode
        self.nodes, self.elements = np.zeros((stations, lines), NODE), np.zeros((rows, lines), ELEMENT)
        self.excess, self.load, self.status = np.zeros(rows), np.zeros(rows), np.zeros(stations, np.int64)
        self.sweeps = 0
        order = np.arange(lines)
        self._modes = np.sqrt(2 / (lines - 1)) * np.sin(np.pi * np.outer(order[1:-1], order) / (lines - 1))
        self._views = as_floats(self.grid.tables), as_floats(self.elements), self.elements.reshape(-1)
        self._exit = self.grid.rows["edge"][-1] + 1 if rows else stations
        self._gains = [_ROTOR_GAIN if speed else 1.0 for speed in self.grid.rows["speed"]]
        self.state, self.step, self._scale = self._blank(), self._blank(), self._blank()
        self._scale.position[:], self._scale.log_vm[:], self._scale.flows[:] = 1.0, 0.2, 3.0
        self._scale.closure[:] = math.radians(1), 1.0

    def _blank(self) -> State:
        field, rows = self.nodes.size, self.elements.size
        vector = np.zeros(2 * field + 2 * rows + len(self.excess) + 1)
        position, log_vm = vector[: 2 * field].reshape(2, *self.nodes.shape)
        closure = vector[2 * field : 2 * (field + rows)].reshape(*self.elements.shape, 2)
        return State(vector, position, log_vm, closure, vector[2 * (field + rows) :])

    def guess(self, mass_flow: float, throttle: float) -> Floats:
        """A state with streamlines at equal areas and the pressure rise shared evenly by the rotors."""
        state, stations = self._blank(), self.grid.stations
        hub, tip = stations["r_hub"][:, None], stations["r_tip"][:, None]
        state.position[:] = (np.sqrt(hub**2 + self.fractions * (tip**2 - hub**2)) - hub) / (tip - hub)
        rotors = np.append(0, np.cumsum(self.grid.rows["speed"]))
        state.flows[:] = math.log(mass_flow) + math.log(throttle / mass_flow) * rotors / max(rotors[-1], 1)
        state.log_vm[:] = 5.0
        look_up(self._views[0], self.grid.rows, state.position, self._views[1])
        state.closure[..., 0], state.closure[..., 1] = self.elements["carter"] + 1, 0.08
        return state.vector

    def totals(self, station: int = -1) -> tuple[float, float]:
        """Total temperature and pressure over their standard values."""
        return mean_totals(self.gas, self.nodes[station], self.weights)

    def converge(self, target: Target, start: Floats, tolerance: float = TOLERANCE, attempts: int = 3) -> None:
        """Leave a solution in `state`, `nodes` and `elements`, trying more cautiously each time, or raise."""
        for depth, damping, most in _ATTEMPTS[:attempts]:
            self.state.vector[:] = start
            self.nodes["vm"] = 0.0
            if self._iterate(target, Anderson(self._scale.vector, depth, damping), most, tolerance):
                if not self.status.any():
                    return
                if depth < _ATTEMPTS[0][0]:
                    break
        raise NotConverged(self._diagnosis())

    @np.errstate(divide="ignore", invalid="ignore")  # a sweep that goes astray ends with an error that is not finite
    def _iterate(self, target: Target, anderson: Anderson, most: int, tolerance: float) -> bool:
        state, step = self.state, self.step
        best = math.inf
        for _ in range(most):
            error = self._sweep(target)
            if error < tolerance or not math.isfinite(error):
                return error < tolerance
            if error > 3 * best or error > 0.25:
                anderson.forget()
            best = min(1.5 * best, error)
            move = anderson.propose(state.vector, step.vector) - state.vector
            largest = float(np.abs(move * self._scale.vector).max())
            state.vector[:] += move * min(1.0, 0.25 / largest)
            if (state.position[:, 1:] <= state.position[:, :-1]).any():  # streamlines may not cross
                state.position[:] = np.maximum.accumulate(state.position.clip(0, 1), axis=1)
                state.position[:] += 0.05 * (self.fractions - state.position)
                anderson.forget()
        return False

    def _sweep(self, target: Target) -> float:
        """Fill in `step`, and return the largest unrelaxed residual."""
        self.sweeps += 1
        grid, state, step, nodes = self.grid, self.state, self.step, self.nodes
        omega = self.rpm * math.pi / 30
        tables, element_floats, elements = self._views
        look_up(tables, grid.rows, state.position, element_floats)
        trace(grid.stations, state.position, state.log_vm, nodes)
        march(
            *(self.gas, grid.stations, grid.rows, self.inlet, self.weights, omega, state.position, state.flows),
            *(self.elements, state.closure, self.swirl, nodes, self.excess, self.status),
        )
        exit_duct = self.status[self._exit :]  # a stagnant wall layer there changes no result, so it may stand
        exit_duct[exit_duct == REVERSED] = SOLVED
        misplacement(nodes, self.fractions, state.position, step.position)
        np.subtract(np.log(nodes["vm"]), state.log_vm, out=step.log_vm)
        if self.closure is not None:
            describe(self.gas, grid.rows, self.weights, omega, nodes, self.elements, self.load)
            wanted = np.minimum(np.maximum(self.closure.predict(elements), _LEAST), _MOST)
            np.subtract(wanted.reshape(state.closure.shape), state.closure, out=step.closure)
        if target.kind != "flow":
            self._move_flows(target)
        error = float(np.abs(step.vector * self._scale.vector).max())
        relax(grid.stations, nodes, self._modes, step.position)
        return error

    def _move_flows(self, target: Target) -> None:
        """From the exit backwards, each row takes the flow that leaves no excess loss, if its throat allows."""
        flows, moves = self.state.flows, self.step.flows
        free, room = self.excess.tolist(), (-self.load).tolist()

        def backwards(move: float) -> float:
            moves[-1] = move
            for k in reversed(range(len(free))):
                moves[k] = move = min(free[k] + self._gains[k] * move, room[k])
            return move

        if target.kind == "throttle":
            backwards(math.log(target.value) - flows[-1])
        elif target.kind == "mass_flow":
            backwards(2 * (math.log(target.value) - flows[0] - backwards(0.0)))
        else:
            backwards(math.log(self.totals()[1] / target.value) + backwards(0.0))

    def _diagnosis(self) -> str:
        if self.status.any():
            station = int(np.flatnonzero(self.status)[0])
            if self.status[station] == CHOKED:
                return f"the annulus chokes at {self.grid.places[station]}"
            span = self.state.position[station, self.nodes["vm"][station].argmin()]
            return f"the flow reverses at {self.grid.places[station]}, {span:.0%} of the span from the hub"
        step = self.step
        sizes = np.nan_to_num(np.abs(step.closure * self._scale.closure), nan=np.inf)
        if sizes.size and sizes.max() >= np.abs(step.position).max():
            k, j, which = map(int, np.unravel_index(sizes.argmax(), sizes.shape))
            return (
                f"the {('deviation', 'loss')[which]} of {self.grid.names[k]} does not settle, "
                f"{self.elements['span'][k, j]:.0%} of the span from the hub"
            )
        return f"the streamlines do not settle at {self.grid.places[int(abs(step.position).max(axis=1).argmax())]}"


_LEAST, _MOST = np.array([-15.0, 0.0]), np.array([35.0, MOST_LOSS])
