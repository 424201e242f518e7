"""An integral boundary layer on both sides of a blade.

Laminar flow follows Thwaites, and turbulent flow Head's entrainment method with the skin friction of Ludwieg and
Tillmann. Transition starts at the criterion of Abu-Ghannam and Shaw or at laminar separation, and is spread over
a length so that results vary smoothly with the blade. In separated flow the shape factor is held.
Lengths are in chords, and speed and density are over the inlet's.
"""

import math

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled

SEPARATED = 2.4  # the turbulent shape factor
_LAMINAR_SHAPE, _BUBBLE_SHAPE = 2.5, 3.5
_FIRST_ENTRAINMENT, _LEAST_ENTRAINMENT = 6.5, 3.5  # Head's H1 after transition, and in separated flow
_SUBSTEPS = 3


@compiled
def _shape_factor(entrainment: float) -> float:
    excess = entrainment - 3.3
    return max(1.1 + 0.86 * excess**-0.777, 0.6778 + 1.1536 * excess**-0.326)


@compiled
def _laminar_separation(gradient: float) -> float:
    """From 0 to 1, about Thwaites's λ of -0.08."""
    return min(max(-gradient - 0.06, 0.0) / 0.04, 1.0)


@compiled
def _transition_rate(momentum_reynolds: float, gradient: float, turbulence: float) -> float:
    """Progress through transition for a unit Reynolds number of distance. `gradient` is Thwaites's λ."""
    held = min(max(gradient, -0.1), 0.1)
    exponent = 6.91 + (12.75 * held + 63.64 * held**2 if held < 0 else 2.48 * held - 12.27 * held**2)
    onset = 163 + math.exp(exponent * (1 - min(turbulence / 6.91, 1.0)))
    attached = min(max(momentum_reynolds / onset - 0.9, 0.0) / 0.2, 1.0)
    reach = max(momentum_reynolds, 30.0) ** 0.7  # Mayle's lengths of bubbles scale so
    return (attached / 1000 + _laminar_separation(gradient) / 400) / reach


@compiled
def march(distance: Floats, speed: Floats, mass: Floats, viscosity: Floats, turbulence: float, layer: Floats) -> None:
    """Fill `layer`, (3, nodes), with momentum thickness, shape factor and intermittency.

    `speed` changes sign at the stagnation point, `mass` is density times stream-tube height, and `viscosity` is
    kinematic.
    """
    count, last_negative, nearest = len(speed), 0, math.inf
    for i in range(count - 1):
        if speed[i] < 0 <= speed[i + 1] and abs(i - count / 2) < nearest:
            last_negative, nearest = i, abs(i - count / 2)
    strain = (speed[last_negative + 1] - speed[last_negative]) / (distance[last_negative + 1] - distance[last_negative])
    for first, stop, way in ((last_negative, -1, -1), (last_negative + 1, count, 1)):
        theta = math.sqrt(0.075 * viscosity[first] / abs(strain))
        entrainment, progress, turbulent, shape = _FIRST_ENTRAINMENT, 0.0, 0.0, _shape_factor(_FIRST_ENTRAINMENT)
        for i in range(first, stop, way):
            if i != first:
                start, end = max(abs(speed[i - way]), 1e-4), max(abs(speed[i]), 1e-4)
                step, nu = abs(distance[i] - distance[i - way]) / _SUBSTEPS, viscosity[i]
                rise, thinning = (end - start) / _SUBSTEPS, (mass[i - way] / mass[i]) ** (1 / _SUBSTEPS)
                for k in range(_SUBSTEPS):
                    old, middle, new = start + k * rise, start + (k + 0.5) * rise, start + (k + 1) * rise
                    ratio, reynolds = old / new, middle * theta / nu
                    gradient = theta**2 * rise / (step * nu)
                    progress += _transition_rate(reynolds, gradient, turbulence) * middle * step / nu
                    turbulent = 1 - math.exp(-3 * progress**2)
                    grown = 0.45 * nu * step * (ratio**5 + 4 * (middle / new) ** 5 + 1) / (6 * new)
                    after = math.sqrt((theta * thinning) ** 2 * ratio**6 + grown)
                    after *= ratio ** ((_BUBBLE_SHAPE - 1) * _laminar_separation(gradient))  # Thwaites's law has H = 1
                    if turbulent > 1e-6:
                        friction = 0.123 * 10 ** (-0.678 * shape) * max(reynolds, 100.0) ** -0.268
                        root = ratio ** (1 + shape / 2)
                        eddying = (theta * thinning * root + friction * step) * root
                        drawn = 0.0306 * (entrainment - 3) ** -0.6169 * step * middle / new
                        wanted = (entrainment * theta * thinning * ratio + drawn) / eddying
                        entrainment = min(
                            max(entrainment + turbulent * (wanted - entrainment), _LEAST_ENTRAINMENT), 15.0
                        )
                        shape = _shape_factor(entrainment)
                        after += turbulent * (eddying - after)
                    theta = after
            layer[0, i], layer[1, i], layer[2, i] = (
                theta,
                _LAMINAR_SHAPE + turbulent * (shape - _LAMINAR_SHAPE),
                turbulent,
            )
