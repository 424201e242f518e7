"""Incidence and deviation of compressor cascades.

Lieblein (1960; NASA SP-36) as fitted by Aungier (Axial-Flow Compressors, 2003, ch. 6), and Carter (1950). The data
are low-speed: inlet angles to 70°, solidity 0.4 to 2, thickness to 0.12. Angles are in degrees from the meridional
direction, signed so that camber is positive. `shape` is Ksh, from `sections.SHAPE_FACTORS`.
What is needed only once for a section is not compiled, since compiling it takes longer than it saves.
"""

import math

from turbostudy.compiled import compiled

_STEEPEST = 75.0  # the fits are held at their values here


def reference_incidence(metal_in: float, camber: float, solidity: float, thickness: float, shape: float) -> float:
    """Of least loss at low speed."""
    thickness_factor = (10 * thickness) ** (0.28 / (0.1 + thickness**0.3))
    spacing = 5 + 46 * math.exp(-2.3 * solidity)
    incidence = 0.0
    for _ in range(30):
        beta = min(abs(metal_in + incidence), _STEEPEST)
        uncambered = beta ** (0.914 + solidity**3 / 160) / spacing - 0.1 * solidity**3 * math.exp((beta - 70) / 4)
        slope = 0.025 * solidity - 0.06 - (beta / 90) ** (1 + 1.2 * solidity) / (1.5 + 0.43 * solidity)
        step = shape * thickness_factor * uncambered + slope * camber - incidence
        incidence += 0.85 * step
        if abs(step) < 1e-5:
            break
    return incidence


def lieblein_deviation(beta: float, camber: float, solidity: float, thickness: float, shape: float) -> float:
    """At the reference inlet angle `beta`. A `shape` of 1 selects the NACA 65 mean line, any other a circular arc."""
    beta = min(abs(beta), _STEEPEST)
    x = beta / 100
    uncambered = 0.01 * solidity * beta + (0.74 * solidity**1.9 + 3 * solidity) * (beta / 90) ** (
        1.67 + 1.09 * solidity
    )
    slope = 0.17 - 0.0333 * x + 0.333 * x**2 if shape == 1.0 else 0.249 + 0.074 * x - 0.132 * x**2 + 0.316 * x**3
    exponent = 0.9625 - 0.17 * x - 0.85 * x**3
    return shape * (6.25 * thickness + 37.5 * thickness**2) * uncambered + slope / solidity**exponent * camber


def carter_deviation(metal_out: float, camber: float, solidity: float, camber_position: float) -> float:
    """At reference incidence. An accelerating cascade divides by solidity rather than by its root."""
    spacing = math.sqrt(solidity) if abs(metal_out) <= abs(metal_out + camber) else solidity
    return (0.92 * camber_position**2 + 0.002 * metal_out) * camber / (spacing - 0.002 * camber)


@compiled
def deviation_slope(beta: float, solidity: float) -> float:
    """Degrees of deviation for a degree of incidence above the reference."""
    return (1 + (solidity + 0.25 * solidity**4) * (abs(beta) / 53) ** 2.5) / math.exp(3.1 * solidity)


@compiled
def acceleration_deviation(velocity_ratio: float) -> float:
    """Pollard and Gostelow's AVDR term, in Aungier's form: on Vm2/Vm1, without the density ratio."""
    return 10 * (1 - velocity_ratio)
