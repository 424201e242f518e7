"""Reducing a history to one value: the mean of its settled tail.

Tails from a half to a tenth of the history are tried. Each is judged by three overlapping means, weighted by a Hann
window so that a steady oscillation cancels whether or not a whole number of periods fits. Their spread, scaled to a
fifth of the history, is the drift; the tail with the least gives the value. Drift that the tail's own noise or
wandering would explain is not held against it.
"""

from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.cfd.history import Monitor

TOLERANCE = 0.005
_TAILS = (0.5, 0.35, 0.25, 0.15, 0.1)
_HORIZON = 0.2
_FEWEST = 12  # points in a tail that is judged by its means
_FEWEST_SWINGS = 4  # crossings of the trend, below which they are an overshoot and not a wander
_MOST_WANDER = 3  # tolerances
_GROWTH = 1.6  # of the scatter, from the third quarter of a history to the last


class Unsettled(RunFailed):
    """A history has diverged, or is still drifting."""


def settled_value(monitor: Monitor, tolerance: float = TOLERANCE, scale: float = 0.0) -> float:
    """`tolerance` is the drift allowed, relative to the value or to `scale`, whichever is larger."""
    steps, values = monitor.steps, monitor.values
    if not np.isfinite(values[len(values) // 2 :]).all() or abs(values[-1]) > 1e100:
        raise Unsettled("has diverged: it ends in values that are not finite")
    steps, values = steps[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 2 * _FEWEST:
        return _short(values, tolerance, scale)
    span = steps[-1] - steps[0]
    counts = (max(int((steps >= steps[-1] - share * span).sum()), _FEWEST) for share in _TAILS)
    tails = (_judge(steps[-count:], values[-count:], span) for count in counts)
    drift, noise, wander, mean, scatter = min(tails, key=lambda tail: tail.drift + tail.noise)
    size = max(abs(mean), scale, scatter)
    if abs(mean) < 10 * drift:  # on its way to zero, so only its past gives it a size
        size = max(size, 1e-3 * float(np.quantile(np.abs(values), 0.9)))
    if _blows_up(values, tolerance * size):
        raise Unsettled("is diverging: its swings grow towards the end")
    if drift > tolerance * size + max(noise, min(wander, _MOST_WANDER * tolerance * size)):
        raise Unsettled(
            f"is still drifting, by {drift / size:.2%} in a fifth of the run, where {tolerance:.2%} is allowed"
        )
    return mean


def _short(values: Floats, tolerance: float, scale: float) -> float:
    tail = values[-max(3, len(values) // 3) :]
    if np.ptp(tail) > tolerance * max(abs(float(tail.mean())), scale):
        raise Unsettled(f"is still changing after its {len(values)} points")
    return float(tail.mean())


class _Tail(NamedTuple):
    drift: float
    noise: float  # the drift that white noise alone could give
    wander: float  # and that slow swings about a steady value could
    mean: float
    scatter: float  # about a line


def _judge(steps: Floats, values: Floats, span: float) -> _Tail:
    place = (steps - steps[0]) / (steps[-1] - steps[0])
    widths = np.gradient(place)
    starts, lengths = np.array([[0, 0.25, 0.5, 0], [0.5, 0.5, 0.5, 1]])[:, :, None]  # three halves, and the whole
    weights = widths * (np.sin(np.pi * np.clip((place - starts) / lengths, 0, 1)) ** 2 + 1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ (values - values[-1])  # so that a constant comes out exactly
    stretch = _HORIZON * span / (0.5 * (steps[-1] - steps[0]))
    white = np.median(np.abs(np.diff(values, 4))) / 0.6745 / np.sqrt(70)  # differences leave only the noise
    noise = 4 * white * np.linalg.norm(weights[1])
    off_line = _off_line(values)
    swings, scatter = int(np.diff(off_line > 0).sum()), float(np.std(off_line))
    wander = 2 * scatter / np.sqrt(swings) if swings >= _FEWEST_SWINGS else 0.0
    return _Tail(np.ptp(means[:3]) * stretch, noise * stretch, wander * stretch, float(values[-1] + means[3]), scatter)


def _off_line(values: Floats) -> Floats:
    place, centred = np.linspace(-1, 1, len(values)), values - values.mean()
    return centred - place * (place @ centred) / (place @ place)


def _scatter(values: Floats) -> float:
    return float(np.std(_off_line(values)))


def _blows_up(values: Floats, allowed: float) -> bool:
    """Whether the last quarter swings much more than the one before, or the last points leave the rest."""
    quarter = len(values) // 4
    before, last = values[-2 * quarter : -quarter], values[-quarter:]
    if _scatter(last) > max(allowed, (_GROWTH + 12 / quarter) * _scatter(before)):
        return True
    tail = values[-max(len(values) // 5, _FEWEST) :]
    body, end = np.split(tail, [len(tail) - max(len(tail) // 8, 1)])
    return bool(np.abs(end - body.mean()).max() > max(2 * allowed, 3 * np.abs(body - body.mean()).max()))
