"""Covariances between outputs: the multi-output spectral mixture (Parra and Tobar 2017) and its relatives.

Output i maps centred inputs to a = Aᵢx. Each component then adds, with z = a + θᵢ - a' - θⱼ,

    kᵢⱼ(x, x') = gᵢ(a) gⱼ(a') overlapᵢⱼ exp(-½ Σ S z²) Re[Bᵢⱼ exp(i m·z)]

Σᵢ, μᵢ  (d,)  the variances and the mean of output i's spectrum
S, m    (d,)  those of the cross-spectrum: 2ΣᵢΣⱼ/(Σᵢ + Σⱼ) and (Σⱼμᵢ + Σᵢμⱼ)/(Σᵢ + Σⱼ)
B             C Cᴴ, where C = w exp(iφ) holds the outputs' weights and phases
gᵢ(a)         exp(-¼ ℓᵢ² |a - c|²), the window of the harmonizable kernels (Altamirano and Tobar 2022)

This is the covariance of gᵢ fᵢ(Aᵢx) for a stationary process f, so it is positive semi-definite for any
parameters. The metric-learning paper's Aᵢ Aⱼ (x - x') is not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.surrogates.kernels import squared_distances, squared_exponential
from turbostudy.surrogates.storage import stored

Parameters = dict[str, Floats]


class Family(NamedTuple):
    """Which parameters a kernel has. Without spectra of their own, outputs share them, and B has full rank."""

    frequencies: bool = False
    phases: bool = False
    own_spectra: bool = False
    windows: bool = False
    metrics: bool = False


FAMILIES = {
    "lmc": Family(),
    "sm_lmc": Family(True),
    "csm": Family(True, True),
    "mosm": Family(True, True, True),
    "mohsm": Family(True, True, True, windows=True),
    "ml_mosm": Family(True, True, True, metrics=True),
    "ml_mohsm": Family(True, True, True, windows=True, metrics=True),
}


def shapes(kernel: str, outputs: int, width: int, components: int, centres: int) -> dict[str, tuple[int, ...]]:
    """Of each parameter that the kernel has. Component q belongs to window q modulo `centres`."""
    family = FAMILIES[kernel]
    count = components * (centres if family.windows else 1)
    spectra, amplitudes = (
        (count, outputs if family.own_spectra else 1, width),
        (count, outputs, 1 if family.own_spectra else outputs),
    )
    present = {
        "log_variances": (True, spectra),
        "weights": (True, amplitudes),
        "frequencies": (family.frequencies, spectra),
        "phases": (family.phases, amplitudes),
        "delays": (family.own_spectra, spectra),
        "log_windows": (family.windows, (centres, outputs)),
        "centres": (family.windows, (centres, width)),
        "metrics": (family.metrics, (outputs, width, width)),
    }
    return {name: shape for name, (has, shape) in present.items() if has}


class _Side(NamedTuple):
    """Some rows of one output, as one component sees them."""

    output: int
    spectrum: int
    x: Floats
    shifted: Floats  # a + θ
    off_centre: Floats  # a - c
    window: float  # ℓ²
    envelope: Floats
    variances: Floats
    frequencies: Floats


class _Block(NamedTuple):
    s: Floats
    m: Floats
    overlap: float
    coupling: complex  # Bᵢⱼ
    decay: Floats
    left: Floats  # (rows, 2): g (cos, sin) of m·(a + θ)
    right: Floats

    def waves(self) -> Floats:
        c = self.overlap * self.coupling
        return self.left @ (np.array([[c.real, c.imag], [-c.imag, c.real]]) @ self.right.T)


@stored("spectral_kernel")
@dataclass(frozen=True)
class SpectralKernel:
    parameters: Parameters

    @cached_property
    def _amplitudes(self) -> Floats:
        return self.parameters["weights"] * np.exp(1j * self.parameters.get("phases", 0.0))

    def _side(self, q: int, output: int, x: Floats) -> _Side:
        p = self.parameters
        spectrum = output if "delays" in p else 0
        a = x @ p["metrics"][output].T if "metrics" in p else x
        off_centre, window, envelope = a, 0.0, np.ones(len(x))
        if "centres" in p:
            centre = q % len(p["centres"])
            off_centre, window = a - p["centres"][centre], float(np.exp(p["log_windows"][centre, output]))
            envelope = np.exp(-0.25 * window * (off_centre * off_centre).sum(axis=1))
        variances = np.exp(p["log_variances"][q, spectrum])
        frequencies = p["frequencies"][q, spectrum] if "frequencies" in p else 0 * variances
        shifted = a + p["delays"][q, spectrum] if "delays" in p else a
        return _Side(output, spectrum, x, shifted, off_centre, window, envelope, variances, frequencies)

    def _block(self, q: int, a: _Side, b: _Side) -> _Block:
        total = a.variances + b.variances
        s = 2 * a.variances * b.variances / total
        m = (b.variances * a.frequencies + a.variances * b.frequencies) / total
        overlap = np.exp(0.25 * (np.log(2 * s / total) - (a.frequencies - b.frequencies) ** 2 / total).sum())
        decay = squared_exponential(squared_distances(a.shifted * np.sqrt(s), b.shifted * np.sqrt(s)))[0]
        left, right = (
            np.column_stack([side.envelope * np.cos(side.shifted @ m), side.envelope * np.sin(side.shifted @ m)])
            for side in (a, b)
        )
        coupling = complex(np.vdot(self._amplitudes[q, b.output], self._amplitudes[q, a.output]))
        return _Block(s, m, float(overlap), coupling, decay, left, right)

    def parts(self, i: int, x: Floats, j: int, other: Floats) -> list[tuple[_Side, _Side, _Block]]:
        """What each component makes of output i at `x` and output j at `other`."""
        sides = [(self._side(q, i, x), self._side(q, j, other)) for q in range(len(self._amplitudes))]
        return [(a, b, self._block(q, a, b)) for q, (a, b) in enumerate(sides)]

    def __call__(self, i: int, x: Floats, j: int, other: Floats) -> Floats:
        return total(self.parts(i, x, j, other))

    def diagonal(self, i: int, x: Floats) -> Floats:
        sizes = (self.parameters["weights"][:, i] ** 2).sum(axis=1)
        return np.stack([size * self._side(q, i, x).envelope ** 2 for q, size in enumerate(sizes)]).sum(axis=0)

    def add_gradient(self, gradient: Parameters, parts: list[tuple[_Side, _Side, _Block]], w: Floats) -> None:
        """Add the gradient of sum(w ∘ k) for the block that `parts` make."""
        for q, (a, b, block) in enumerate(parts):
            weighted = w * block.decay
            left, right = block.left @ [1, 1j], block.right @ [1, -1j]
            by_row = block.overlap * left * (weighted @ block.right @ [1, -1j])
            by_column = block.overlap * right * ((block.left.T @ weighted).T @ [1, 1j])
            weighted *= block.waves()
            pulls = weighted @ b.shifted, weighted.T @ a.shifted
            sums = block.coupling * by_row, np.conj(block.coupling * by_column)
            by_s = (a.shifted * pulls[0]).sum(axis=0) - 0.5 * (
                sums[0].real @ a.shifted**2 + sums[1].real @ b.shifted**2
            )
            by_m = -(sums[0].imag @ a.shifted + sums[1].imag @ b.shifted)
            by_couplings = by_row.sum(), np.conj(by_row.sum())
            for own, other, pull, by_point, by_coupling in zip((a, b), (b, a), pulls, sums, by_couplings, strict=True):
                by_shifted = block.s * (pull - by_point.real[:, None] * own.shifted) - np.outer(by_point.imag, block.m)
                self._add_amplitudes(gradient, q, own.output, by_coupling * np.conj(self._amplitudes[q, other.output]))
                self._add_spectrum(gradient, q, own, other, by_s, by_m, float(by_point.real.sum()))
                self._add_points(gradient, q, own, by_shifted, by_point.real)

    def _add_amplitudes(self, gradient: Parameters, q: int, output: int, by_amplitude: Floats) -> None:
        if "phases" in gradient:
            gradient["phases"][q, output] -= (by_amplitude * self._amplitudes[q, output]).imag
            by_amplitude = by_amplitude * np.exp(1j * self.parameters["phases"][q, output])
        gradient["weights"][q, output] += by_amplitude.real

    @staticmethod
    def _add_spectrum(
        gradient: Parameters, q: int, own: _Side, other: _Side, by_s: Floats, by_m: Floats, by_log_overlap: float
    ) -> None:
        total = own.variances + other.variances
        share, gap = own.variances / total, (own.frequencies - other.frequencies) / total
        gradient["log_variances"][q, own.spectrum] += (
            by_s * 2 * own.variances * (1 - share) ** 2
            - by_m * gap * own.variances * (1 - share)
            + by_log_overlap * 0.25 * (1 - 2 * share + gap**2 * own.variances)
        )
        if "frequencies" in gradient:
            gradient["frequencies"][q, own.spectrum] += by_m * (1 - share) - 0.5 * by_log_overlap * gap

    @staticmethod
    def _add_points(gradient: Parameters, q: int, own: _Side, by_shifted: Floats, by_log_envelope: Floats) -> None:
        if "delays" in gradient:
            gradient["delays"][q, own.spectrum] += by_shifted.sum(axis=0)
        if "centres" in gradient:
            centre = q % len(gradient["centres"])
            inward = 0.5 * own.window * by_log_envelope[:, None] * own.off_centre
            gradient["centres"][centre] += inward.sum(axis=0)
            gradient["log_windows"][centre, own.output] -= 0.5 * (inward * own.off_centre).sum()
            by_shifted = by_shifted - inward
        if "metrics" in gradient:
            gradient["metrics"][own.output] += by_shifted.T @ own.x


def total(parts: list[tuple[_Side, _Side, _Block]]) -> Floats:
    first, *others = (block.decay * block.waves() for _, _, block in parts)
    return sum(others, first)
