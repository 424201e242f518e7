"""What enters a plane cascade, what comes of it, and continuity between the two.

Angles are in degrees from the axis, signed so that camber is positive. A compressor's loss is
(p01 - p02)/(p01 - p1) and its Reynolds number is on the inlet state; a turbine's are (p01 - p02)/(p02 - p2) and on
the exit state. Both Reynolds numbers are on the chord.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from turbostudy.compiled import compiled
from turbostudy.physics.cascade.parameters import INFLOW
from turbostudy.physics.gas import GAMMA, area_ratio, total_temperature_ratio


class Inflow(NamedTuple):
    """The flow into a cascade: numbers, or for the correlations arrays that broadcast together."""

    inlet_angle: Any
    mach: Any = 0.1
    reynolds: Any = 5e5
    avdr: Any = 1.0  # ρ2·Vx2/(ρ1·Vx1)
    exit_mach: Any = None  # sets a turbine's flow in place of `mach`
    turbulence: Any = 1.0  # per cent; moves transition in the blade-to-blade calculation
    aspect_ratio: Any = math.inf  # span over chord; a finite one adds the end walls' loss
    wall_layer: Any = 0.01  # the displacement thickness on a turbine's end walls at inlet, over the span

    def check(self) -> None:
        for name, parameter in INFLOW.items():
            if (given := getattr(self, name)) is not None and np.size(given):
                parameter.check(name, np.min(given))
                parameter.check(name, np.max(given))


class Performance(NamedTuple):
    """A cascade's loss and exit flow, mixed out.

    Where the cascade cannot pass the flow, all are NaN. `loss` is the sum of the five parts.
    """

    loss: Any
    profile_loss: Any
    incidence_loss: Any
    shock_loss: Any
    trailing_edge_loss: Any
    secondary_loss: Any
    exit_angle: Any
    inlet_mach: Any
    outlet_mach: Any
    flow: Any  # over that which would choke the empty inlet annulus
    loading: Any  # a compressor's diffusion factor, a turbine's Zweifel coefficient
    choke_margin: Any  # what the throat can pass over the flow, less 1
    low_incidence: Any  # the two at which the two-dimensional loss has doubled
    high_incidence: Any


@compiled
def flow_function(angle: float, mach: float) -> float:
    return math.cos(math.radians(angle)) / area_ratio(mach)


@compiled
def subsonic_mach(angle: float, flow: float) -> float:
    """The inverse of `flow_function`; NaN if no Mach number passes so much."""
    wanted = flow / math.cos(math.radians(angle))
    if not 0 < wanted <= 1:
        return math.nan
    mach = 1 - math.sqrt(1 - wanted) if wanted > 0.8 else 0.58 * wanted
    for _ in range(30):
        passed = 1 / area_ratio(mach)
        step = (wanted - passed) * mach * total_temperature_ratio(mach) / (passed * max(1 - mach * mach, 1e-9))
        mach += step
        if abs(step) < 1e-6 * mach:
            break
    return mach


@compiled
def speed(mach: float) -> float:
    """Over the stagnation speed of sound."""
    return mach / math.sqrt(total_temperature_ratio(mach))


@compiled
def zweifel(beta_in: float, mach_in: float, beta_out: float, mach_out: float, axial_solidity: float) -> float:
    """The tangential force over that of p02 - p2 on the axial chord."""
    inlet, outlet = math.radians(beta_in), math.radians(beta_out)
    swirl = speed(mach_in) / speed(mach_out) * math.sin(inlet) - math.sin(outlet)
    head = total_temperature_ratio(mach_out) ** (GAMMA / (GAMMA - 1)) - 1
    return GAMMA * mach_out**2 * math.cos(outlet) * swirl / (head * axial_solidity)
