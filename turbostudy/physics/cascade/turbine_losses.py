"""Loss and exit angle of turbine cascades.

Kacker and Okapuu (1982) at design incidence, on Aungier's fits (Turbine Aerodynamics, 2006) to the charts of Ainley
and Mathieson (1951): exit angles of 40° to 80°, pitch over chord 0.4 to 1, exit Mach numbers to about 1.2. Benner,
Sjolander and Moustapha give incidence (1997) and secondary loss (2006). Loss is (p01 - p02)/(p02 - p2). Angles are
in degrees, and exit angles negative. `impulse` is metal_in/|beta_out|: 0 for a nozzle, 1 for an impulse blade.
"""

import math

from turbostudy.compiled import compiled
from turbostudy.physics.gas import GAMMA, area_ratio, dynamic_head

_LAST_FITTED = 5.0  # of Benner's incidence parameter


@compiled
def nozzle_loss(beta_out: float, spacing: float) -> float:
    """`spacing` is pitch over chord."""
    e = 90 - min(max(abs(beta_out), 40.0), 80.0)
    least, bowl = 0.025 + (27 - e) / (530 if e < 27 else 3085), 0.1583 - e / 1640
    if e < 30:
        x = spacing - (0.46 + e / 77)
        return least + bowl * x**2 + 0.08 * ((e / 30) ** 2 - 1) * x**3
    return least + bowl * abs(spacing - (0.614 + e / 130)) ** (1 + e / 30)


@compiled
def impulse_loss(beta_out: float, spacing: float) -> float:
    e = 90 - min(max(abs(beta_out), 40.0), 70.0)
    x = min(spacing, 1.2) - (0.224 + 1.575 * e / 90 - (e / 90) ** 2)
    bowl = 0.3 + (30 - e) / (50 if e < 30 else 275)
    return 0.242 - e / 151 + (e / 127) ** 2 + bowl * x**2 - (0.88 - e / 42.4 + (e / 72.8) ** 2) * x**3


@compiled
def profile_loss(
    impulse: float, beta_out: float, spacing: float, thickness: float, mach_in: float, mach_out: float
) -> float:
    """At Reynolds numbers of 2e5 to 1e6, without the leading-edge shock."""
    nozzle = nozzle_loss(beta_out, spacing)
    charts = nozzle + impulse * abs(impulse) * (impulse_loss(beta_out, spacing) - nozzle)
    charts = charts * (thickness / 0.2) ** impulse if impulse >= 0 else max(charts, 0.8 * nozzle)
    acceleration = 1 - min(mach_in / mach_out, 1.0) ** 2 * min(1.0, 1.25 * max(mach_out - 0.2, 0.0))
    return 0.914 * 2 / 3 * charts * acceleration


@compiled
def reynolds_factor(reynolds: float) -> float:
    return (reynolds / 2e5) ** -0.4 if reynolds < 2e5 else min((reynolds / 1e6) ** -0.2, 1.0)


@compiled
def inlet_shock_loss(mach_in: float, mach_out: float) -> float:
    """Of the shocks at a leading edge near the hub."""
    return 0.914 * 0.75 * max(mach_in - 0.4, 0.0) ** 1.75 * dynamic_head(mach_in) / dynamic_head(mach_out)


@compiled
def supersonic_rise(mach_out: float) -> float:
    """What is added to the profile loss, as a multiple of it."""
    return 60 * max(mach_out - 1, 0.0) ** 2


@compiled
def pressure_loss(energy_loss: float, mach_out: float) -> float:
    """From a kinetic-energy loss coefficient."""
    kept = 1 - 0.5 * (GAMMA - 1) * mach_out**2 * energy_loss / (1 - energy_loss)
    return (kept ** (-GAMMA / (GAMMA - 1)) - 1) / dynamic_head(mach_out)


@compiled
def trailing_edge_energy(impulse: float, edge_over_throat: float) -> float:
    y = min(edge_over_throat, 0.4)
    nozzle, blade = 1.374 * y**2 - 1.234 * y**3, 0.667 * y**2 - 0.520 * y**3
    return nozzle + impulse * abs(impulse) * (blade - nozzle)


@compiled
def incidence_scale(nose_over_pitch: float, wedge_angle: float, metal_in: float, metal_out: float) -> float:
    """Benner's parameter χ for a degree of incidence."""
    convergence = math.cos(math.radians(metal_in)) / math.cos(math.radians(metal_out))
    return nose_over_pitch**-0.05 * wedge_angle**-0.2 * convergence**-1.4


@compiled
def incidence_energy(chi: float) -> float:
    """Beyond the fit it follows its tangent, up to a half."""
    if chi < 0:
        return min(1e-4 * (1.358 * chi**2 - 8.72 * chi), 0.5)
    x, value, slope = min(chi, _LAST_FITTED), 0.0, 0.0
    for coefficient in (0.003711, -0.05318, 0.1106, 0.9017, -1.542, -2.506, 13.27, -0.6149, 0.0):
        value, slope = value * x + coefficient, slope * x + value
    return min(max(1e-4 * (value + slope * (chi - x)), 0.0), 0.5)


@compiled
def chi_at_loss(loss: float, mach_out: float, limit: float) -> float:
    """Between 0 and `limit`, which may be negative: where the incidence loss reaches `loss`."""
    gain = 1 - (1 + loss * dynamic_head(mach_out)) ** (-(GAMMA - 1) / GAMMA)
    energy = gain / (gain + 0.5 * (GAMMA - 1) * mach_out**2)
    inner, outer = 0.0, limit
    for _ in range(24):
        middle = (inner + outer) / 2
        if incidence_energy(middle) < energy:
            inner = middle
        else:
            outer = middle
    return outer


@compiled
def secondary_flow(
    beta_in: float, beta_out: float, stagger: float, solidity: float, aspect_ratio: float, wall_layer: float
) -> tuple[float, float]:
    """The secondary loss, and the share of the span in which it replaces the two-dimensional loss."""
    if math.isinf(aspect_ratio):
        return 0.0, 0.0
    inlet, outlet, cos_stagger = math.radians(beta_in), math.radians(beta_out), math.cos(math.radians(stagger))
    convergence, layer = math.cos(inlet) / math.cos(outlet), math.tanh(1.2 * wall_layer)
    divisor = convergence * math.sqrt(cos_stagger) * (math.cos(outlet) / cos_stagger) ** 0.55
    if aspect_ratio <= 2:
        loss = (0.038 + 0.41 * layer) / (divisor * aspect_ratio**0.55)
    else:
        loss = (0.052 + 0.56 * layer) / (divisor * aspect_ratio)
    tan_in, tan_out = math.tan(inlet), math.tan(outlet)
    force = 2 / (solidity * cos_stagger) * abs(tan_in - tan_out) / (1 + (tan_in + tan_out) ** 2 / 4)
    depth = 0.1 * force**0.79 / (math.sqrt(convergence) * aspect_ratio**0.55) + 32.7 * wall_layer**2
    return loss, min(depth, 1.0)


@compiled
def exit_angle(opening: float, pitch_over_back_radius: float, mach_out: float) -> float:
    """Ainley and Mathieson's rule, for gauging angles of 35° to 79°; past Mach 1, continuity from a sonic throat."""
    if mach_out > 1:
        return -math.degrees(math.acos(min(opening * area_ratio(mach_out), 1.0)))
    gauging = math.degrees(math.acos(opening))
    slow = 1.145 * gauging - 10.6 + 4 * pitch_over_back_radius
    return -(slow + (gauging - slow) * max(2 * mach_out - 1, 0.0))
