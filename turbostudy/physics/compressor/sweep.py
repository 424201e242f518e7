"""One march from inlet to exit with loss and deviation held, and the corrections that it calls for.

The unknowns are the streamlines' positions and, in `flows`, the logarithm of the corrected flow into each row, with
the throttle last. Each trailing edge is solved for its corrected flow. The mass flow that results differs from the
inlet's by a uniform entropy rise, `excess` (over R), which leaves the velocities as they are. It is driven to zero,
unless the row's throat is full: then it is the loss that back pressure imposes on a choked row.
"""

import math

import numpy as np

from turbostudy.arrays import Floats, Ints
from turbostudy.compiled import compiled
from turbostudy.physics.cascade.losses import choke_ratio, diffusion_factor, shock_loss
from turbostudy.physics.compressor.records import Records
from turbostudy.physics.compressor.station import balance
from turbostudy.physics.compressor.streamlines import mix
from turbostudy.physics.gas import (
    Gas,
    dynamic_head,
    pressure,
    sound_speed_squared,
    temperature,
    viscosity,
)


@compiled
def look_up(tables: Floats, rows: Records, position: Floats, elements: Floats) -> None:
    """Copy each streamline's section, as floats. The first two fields, the metal angles, go by their own edges."""
    last = tables.shape[1] - 1
    for k in range(len(rows)):
        for j in range(position.shape[1]):
            inlet, outlet = position[rows[k].edge - 1, j], position[rows[k].edge, j]
            for field in range(tables.shape[2]):
                where = last * (inlet if field == 0 else outlet if field == 1 else 0.5 * (inlet + outlet))
                n = min(max(int(where), 0), last - 1)
                elements[k, j, field] = tables[k, n, field] + (where - n) * (
                    tables[k, n + 1, field] - tables[k, n, field]
                )


@compiled
def _cross_row(gas: Gas, ahead: Records, node: Records, omega: float, loss: float) -> None:
    """Conserve rothalpy, and add the entropy of the loss."""
    rothalpy = ahead.h0 - omega * ahead.r * ahead.vt
    total = pressure(gas, temperature(gas, rothalpy + 0.5 * (omega * ahead.r) ** 2), ahead.entropy)
    node.carried = omega * node.r
    node.reserve = rothalpy + 0.5 * node.carried**2
    ideal = pressure(gas, temperature(gas, node.reserve), ahead.entropy)
    node.entropy = ahead.entropy - gas.constant * math.log(max(1 - loss * (total - ahead.p) / ideal, 0.3))


@compiled
def march(
    gas: Gas,
    stations: Records,
    rows: Records,
    inlet: Floats,
    weights: Floats,
    omega: float,
    position: Floats,
    flows: Floats,
    elements: Records,
    closure: Floats,
    swirl: Floats,
    nodes: Records,
    excess: Floats,
    status: Ints,
) -> None:
    """`inlet` holds h0, entropy and rVθ by streamline, and `closure` each element's deviation and loss.

    Where a row's `swirl` (rVθ) is finite, it stands in place of the exit angle.
    """
    streamlines = len(weights)
    carried, spacing = np.empty((3, streamlines)), np.empty(streamlines)
    for i in range(len(stations)):
        at, line, before = stations[i], nodes[i], nodes[i - 1]
        k = at.row
        for j in range(streamlines):
            spacing[j] = position[i, j] * math.hypot(at.z_tip - at.z_hub, at.r_tip - at.r_hub)
            carried[0, j] = before[j].h0 if i else inlet[0, j]
            carried[1, j] = before[j].entropy if i else inlet[1, j]
            carried[2, j] = before[j].r * before[j].vt if i else inlet[2, j]
        if k < 0 and at.mixing > 0:
            length = line[streamlines // 2].step  # a row's own mixing is done in the gap behind it
            length += before[streamlines // 2].step if stations[i - 1].row >= 0 else 0.0
            for n in range(3):
                mix(before, weights, at.mixing * length, carried[n])
        open_area = 1 - at.blockage
        for j in range(streamlines):
            node = line[j]
            node.entropy, node.tangent = carried[1, j], 0.0
            if at.behind >= 0:
                open_area -= at.wake * weights[j] * closure[at.behind, j, 1]
            if k >= 0:
                _cross_row(gas, before[j], node, omega * rows[k].speed, closure[k, j, 1])
                if math.isnan(swirl[k, j]):
                    angle = min(max(elements[k, j].metal_out + closure[k, j, 0], -82.0), 82.0)
                    node.tangent = rows[k].sense * math.tan(math.radians(angle))
                    continue
                carried[0, j] += omega * rows[k].speed * (swirl[k, j] - carried[2, j])
                carried[2, j] = swirl[k, j]
            node.carried = carried[2, j] / node.r
            node.reserve = carried[0, j] - 0.5 * node.carried**2
        for j in range(streamlines):
            line[j].open = open_area
        by_throttle = k >= 0 and math.isnan(swirl[k, 0])
        wanted = at.share * math.exp(flows[k + 1] if by_throttle else flows[0]) / open_area
        status[i] = balance(gas, line, spacing, weights, wanted, by_throttle, k >= 0 and rows[k].speed > 0)
        if by_throttle:
            ratio = line[streamlines - 1].passed * open_area / (at.share * math.exp(flows[0]))
            excess[k] = math.log(ratio)
            for j in range(streamlines):
                line[j].entropy += gas.constant * excess[k]
                line[j].p /= ratio
                line[j].passed /= ratio


@compiled
def load_throat(element: Records, discharge: float, shock_share: float, heating: float) -> None:
    """Set `shock` and `choke`. `heating` is the ratio of relative total temperatures, exit to inlet."""
    element.shock = shock_loss(min(element.mach1, 2.0), element.beta1 - element.shock_angle)
    recovery = 1 - shock_share * element.shock * dynamic_head(element.mach1)
    opening = element.throat * discharge * recovery * (1 + (heating - 1) * element.throat_position) ** 3
    element.choke = choke_ratio(element.beta1, element.mach1, opening)


@compiled
def describe(
    gas: Gas, rows: Records, weights: Floats, omega: float, nodes: Records, elements: Records, load: Floats
) -> None:
    """Fill in each element's flow and, in `load`, the logarithm of each row's flow over its capacity."""
    for k in range(len(rows)):
        row = rows[k]
        capacity = mean_ratio = 0.0
        for j in range(len(weights)):
            a, b, element = nodes[row.edge - 1, j], nodes[row.edge, j], elements[k, j]
            wt1, wt2 = a.vt - omega * row.speed * a.r, b.vt - omega * row.speed * b.r
            w1, w2 = math.sqrt(a.vm**2 + wt1**2), math.sqrt(b.vm**2 + wt2**2)
            element.beta1 = math.degrees(math.atan(row.sense * wt1 / a.vm))
            element.beta2 = math.degrees(math.atan(row.sense * wt2 / b.vm))
            element.mach1 = w1 / math.sqrt(sound_speed_squared(gas, a.t))
            element.mach2 = w2 / math.sqrt(sound_speed_squared(gas, b.t))
            element.velocity_ratio, element.speed_ratio = b.vm / a.vm, w2 / w1
            element.swirl_change = row.sense * (a.r * a.vt - b.r * b.vt) / (0.5 * (a.r + b.r) * w1)
            element.diffusion = diffusion_factor(element.speed_ratio, element.swirl_change, element.solidity)
            element.mvdr = element.velocity_ratio * (b.p / b.t) / (a.p / a.t)
            element.reynolds = a.p / (gas.constant * a.t) * w1 * element.chord / viscosity(a.t)
            heating = 1 + 0.5 * (omega * row.speed) ** 2 * (b.r**2 - a.r**2) / (gas.c0 * a.t + 0.5 * w1**2)
            load_throat(element, row.discharge / a.open, row.shock_share, heating)
            capacity += weights[j] / element.choke
            mean_ratio += weights[j] * element.velocity_ratio
        load[k] = -math.log(capacity)
        for j in range(len(weights)):
            elements[k, j].row_velocity_ratio = mean_ratio


@compiled
def misplacement(nodes: Records, fractions: Floats, position: Floats, shift: Floats) -> None:
    """How far each streamline is from where its fraction of the flow passes."""
    count, streamlines = position.shape
    for i in range(count):
        line, n = nodes[i], 0
        shift[i, 0] = shift[i, streamlines - 1] = 0.0
        for j in range(1, streamlines - 1):
            wanted = fractions[j] * line[streamlines - 1].passed
            while n < streamlines - 2 and line[n + 1].passed < wanted:
                n += 1
            part = (wanted - line[n].passed) / (line[n + 1].passed - line[n].passed)
            shift[i, j] = position[i, n] + part * (position[i, n + 1] - position[i, n]) - position[i, j]
