"""Radial equilibrium and continuity on one station (Smith 1966; Novak 1967; Denton 1978).

The equation is used in its primitive form, dh - T·dS = Vθ²·dr/r - G·dq, which serves both a known swirl and a
known relative angle. `line` is the station's nodes and `weights` the share of the flow that each stands for.
"""

import math

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled
from turbostudy.physics.compressor.records import Records
from turbostudy.physics.gas import (
    STANDARD_PRESSURE,
    STANDARD_TEMPERATURE,
    Gas,
    pressure,
    sound_speed_squared,
    specific_heat,
    temperature,
)

SOLVED, CHOKED, REVERSED = 0, 1, 2
_SLOWEST = 0.04  # of the middle streamline's Vm; a slower one counts as reversed, and is held here
_FASTEST = 0.98  # the square of the mean Mach number


@compiled
def _advance(gas: Gas, known: Records, node: Records, h: float, distance: float, floor: float) -> float:
    """Set `node`'s velocities from its neighbour's, whose static enthalpy is `h`, and return its own."""
    spin = 0.5 * known.vt * (node.r / known.r - known.r / node.r)  # exact for free and forced vortices
    entropy_rise = node.entropy - known.entropy
    turning = known.bend * known.vm**2 * distance
    mean_t = known.t + 0.5 * (known.t * entropy_rise + spin * known.vt - turning) / specific_heat(gas, known.t)
    fixed = h + mean_t * entropy_rise + spin * node.carried - 0.5 * turning
    inertia = 0.5 * (1 + node.tangent**2)
    a, b = max(inertia - 0.5 * node.bend * distance, 0.2 * inertia), spin * node.tangent
    discriminant = b * b + 4 * a * (node.reserve - fixed)
    node.vm = max((math.sqrt(max(discriminant, 0.0)) - b) / (2 * a), floor)
    return fixed + b * node.vm + (a - inertia) * node.vm**2


@compiled
def _integrate(gas: Gas, line: Records, spacing: Floats, vm: float) -> float:
    """The velocities and the flow, without blockage, that follow from `vm` on the middle streamline."""
    middle = len(line) // 2
    line[middle].vm = vm
    for direction in (1, -1):
        h = line[middle].reserve - 0.5 * (1 + line[middle].tangent ** 2) * vm**2
        j = middle
        while 0 <= j < len(line):
            node = line[j]
            if j != middle:
                h = _advance(gas, line[j - direction], node, h, spacing[j] - spacing[j - direction], _SLOWEST * vm)
            node.vt = node.carried + node.tangent * node.vm
            node.t = temperature(gas, max(h, 0.3 * node.reserve))
            j += direction
    flow = before = 0.0
    for j in range(len(line)):
        node = line[j]
        node.p = pressure(gas, node.t, node.entropy)
        node.h0 = node.reserve + node.carried * (node.vt - 0.5 * node.carried)
        flux = 2 * math.pi * node.r * node.p / (gas.constant * node.t) * node.vm * node.normal
        if j:
            flow += 0.5 * (flux + before) * (spacing[j] - spacing[j - 1])
        node.passed, before = flow, flux
    return flow


@compiled
def mean_totals(gas: Gas, line: Records, weights: Floats) -> tuple[float, float]:
    """Total temperature and pressure over their standard values, from mass-averaged enthalpy and entropy."""
    h0 = entropy = 0.0
    for j in range(len(line)):
        h0 += weights[j] * line[j].h0
        entropy += weights[j] * line[j].entropy
    t0 = temperature(gas, h0)
    return t0 / STANDARD_TEMPERATURE, pressure(gas, t0, entropy) / STANDARD_PRESSURE


@compiled
def balance(
    gas: Gas, line: Records, spacing: Floats, weights: Floats, wanted: float, corrected: bool, rotating: bool
) -> int:
    """Find the subsonic velocities that pass the `wanted` flow, or that flow `corrected` to the line's totals.

    Behind a rotor, mass flow peaks at a relative Mach number of 1, but corrected flow keeps rising with Vm.
    """
    middle = line[len(line) // 2]
    low, high = 0.0, math.sqrt(middle.reserve)
    vm = middle.vm if 0 < middle.vm < high else 0.2 * high
    last_vm = last_error = error = 0.0
    for attempt in range(45):
        flow = _integrate(gas, line, spacing, vm)
        if corrected:
            t0, p0 = mean_totals(gas, line, weights)
            flow *= math.sqrt(t0) / p0
        error = math.log(flow / wanted)
        mach_squared = 0.0
        for j in range(len(line)):
            node = line[j]
            speed_squared = node.vm**2 * (1.0 if rotating else 1 + node.tangent**2)
            mach_squared += weights[j] * speed_squared / sound_speed_squared(gas, node.t)
        if (abs(error) < 3e-8 and mach_squared < _FASTEST) or high - low < 1e-7 * high:
            break
        if error < 0 and mach_squared < _FASTEST:
            low = vm
        else:
            high = vm
        slope = (error - last_error) / (vm - last_vm) if attempt else (1 - mach_squared) / vm
        last_vm, last_error = vm, error
        vm -= error / slope
        if not (low < vm < high and slope > 0):
            vm = 0.5 * (low + high)
    if not abs(error) < 1e-5:
        return REVERSED if error > 0 and middle.vm < 0.1 * math.sqrt(middle.reserve) else CHOKED
    for j in range(len(line)):
        if line[j].vm <= _SLOWEST * middle.vm:
            return REVERSED
    return SOLVED
