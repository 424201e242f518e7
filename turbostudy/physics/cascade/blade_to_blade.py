"""The flow round a section in cascade: panels, a coupled boundary layer, and mixing behind the trailing edge.

Compressibility and AVDR enter through the pitchwise mean of density and stream-tube height, which conserves mass
through the row. It holds while the flow is subsonic and mostly attached; there are no shocks.
Speeds and densities are over the inlet's.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from turbostudy.arrays import Floats
from turbostudy.errors import RunFailed
from turbostudy.physics.cascade import losses, turbine_losses
from turbostudy.physics.cascade.boundary_layer import SEPARATED, march
from turbostudy.physics.cascade.correlations import CHOKED, AnySection, correlate, is_turbine
from turbostudy.physics.cascade.flow import Inflow, Performance, flow_function, subsonic_mach, zweifel
from turbostudy.physics.cascade.panels import Panels, cut_open
from turbostudy.physics.cascade.sections import BladeSection
from turbostudy.physics.gas import GAMMA, dynamic_head

MOST_MACH = 1.1  # on the surface; a shock from below this costs next to nothing
_SPIKE, _SPIKE_MACH = 0.02, 1.6  # this much of the chord may reach this, as round a sharp leading edge at incidence
_BASE_PRESSURE = -0.1  # as a coefficient; typical, after Denton (Loss Mechanisms in Turbomachines, 1993)
_TOLERANCE, _MOST_PASSES = 2e-5, 300
_ADVICE = "the correlations cover more"


@dataclass(frozen=True)
class Solution:
    """The arrays run round the outline, from the suction side's trailing edge."""

    performance: Performance
    points: Floats  # x + iy
    speed: Floats  # negative up to the stagnation point
    mach: Floats  # isentropic
    momentum_thickness: Floats
    shape_factor: Floats
    intermittency: Floats
    separated: float  # the length of surface under separated turbulent flow, in chords


class _Mixed(NamedTuple):
    velocity: complex
    density: float
    mach: float
    recovery: float  # p02/p01
    edge_share: float  # of the loss, that the trailing edge's thickness causes


def _temperature(speed: Any, inlet_mach: float) -> Any:
    return np.maximum(1 + 0.5 * (GAMMA - 1) * inlet_mach**2 * (1 - speed**2), 0.4)


def _density(speed: Any, inlet_mach: float) -> Any:
    return _temperature(speed, inlet_mach) ** (1 / (GAMMA - 1))


class BladeToBlade:
    """The subsonic viscous flow round a section. Make one for the section, and `solve` it for each inflow."""

    def __init__(self, section: AnySection, nodes: int = 110) -> None:
        self.section, self._turbine = section, is_turbine(section)
        own_edge = isinstance(section, BladeSection) and section.family == "c4"  # fixed by its ordinates
        edge = 0.12 * section.thickness if own_edge else section.trailing_edge
        points = cut_open(section.outline(161), edge, section.metal_out, nodes)
        self.panels = Panels(points, 1 / section.solidity)

    def solve(self, inflow: Inflow) -> Solution:
        """Raises RunFailed outside the method's range. Choke and the incidence range are the correlations'."""
        estimate = correlate(self.section, inflow)
        if math.isnan(estimate.loss):
            raise RunFailed(CHOKED)
        if max(estimate.inlet_mach, estimate.outlet_mach) >= 1:
            raise RunFailed(f"the blade-to-blade calculation needs subsonic inflow and outflow; {_ADVICE}")
        panels, inlet_mach = self.panels, float(estimate.inlet_mach)
        inlet = cmath.exp(1j * math.radians(inflow.inlet_angle))
        plain = panels.from_inlet @ [inlet.real, inlet.imag]
        contraction: Floats = np.linspace(1, inflow.avdr, len(panels.stations))
        height = 1 / np.interp(panels.nodes.real, panels.stations, contraction)
        defect, extra, expansion = 0 * plain, 0 * contraction, contraction
        layer, viscosity = np.empty((3, len(plain))), 1 / inflow.reynolds
        relaxation, last_error = 0.7, math.inf
        last_step: Floats = 0 * defect
        for _ in range(_MOST_PASSES):
            speed = plain + panels.from_defect @ defect + panels.from_extra @ extra
            mean = panels.passage_mean(inlet, speed, defect, expansion)
            temperature = _temperature(speed, inlet_mach)
            density = temperature ** (1 / (GAMMA - 1))
            kinematic = viscosity * temperature**0.76 / density
            march(panels.distance, speed, density * height, kinematic, float(inflow.turbulence), layer)
            mixed = self._mix(speed, layer, defect, complex(mean[-1]), inlet.real * inflow.avdr, inlet_mach)

            step = self._defect_step(speed, layer, defect)
            change = contraction / _density(abs(mean), inlet_mach) - expansion
            error = max(abs(panels.from_defect @ step).max() / abs(mean).max(), abs(change).max())
            wanted = inlet_mach
            if inflow.exit_mach is not None:
                flow = flow_function(math.degrees(cmath.phase(mixed.velocity)), float(inflow.exit_mach))
                wanted = subsonic_mach(float(inflow.inlet_angle), flow * mixed.recovery / inflow.avdr)
            error = max(abs(wanted / inlet_mach - 1), error)
            if not error > _TOLERANCE:
                break
            swinging = error > 0.7 * last_error and step @ last_step < 0
            relaxation = max(0.6 * relaxation, 0.03) if swinging else min(1.1 * relaxation, 1.0)
            last_error, last_step = error, step
            defect = defect + min(relaxation, 0.2 / error) * step
            expansion = expansion + change
            flux = mean.real / expansion
            extra[1:] = np.cumsum((flux[1:] + flux[:-1]) / 2 * np.diff(expansion))
            if self._turbine:
                sutherland = _temperature(abs(mixed.velocity), inlet_mach) ** 0.76
                viscosity = mixed.density * abs(mixed.velocity) / (inflow.reynolds * sutherland)
            inlet_mach += 0.7 * (wanted - inlet_mach)
        mach = abs(speed) * inlet_mach / np.sqrt(temperature)
        if np.trapezoid(1.0 * (mach > MOST_MACH), panels.distance) > _SPIKE or mach.max() > _SPIKE_MACH:
            raise RunFailed(f"the surface Mach number passes {MOST_MACH}, the blade-to-blade limit; {_ADVICE}")
        if not error < 100 * _TOLERANCE:
            raise RunFailed(f"the blade-to-blade flow does not settle, as in deep stall or choke; {_ADVICE}")
        stalled = np.clip((layer[1] - SEPARATED) / 0.2 + 0.5, 0, 1) * (layer[2] > 0.9)
        performance = self._performance(inflow, estimate, inlet_mach, mixed)
        separated = float(np.trapezoid(stalled, panels.distance))
        return Solution(performance, panels.nodes, speed, mach, layer[0], layer[1], layer[2], separated)

    def _defect_step(self, speed: Floats, layer: Floats, defect: Floats) -> Floats:
        """Newton's, if each layer's defect fell only with the speed at its own node."""
        displacement = layer[0] * layer[1]
        response = displacement * (1 + layer[1]) * (1 + layer[2])
        system = response[:, None] * self.panels.from_defect
        system.flat[:: len(system) + 1] += 1
        return lapack.dgesv(system, speed * displacement - defect)[2]

    def _mix(
        self, speed: Floats, layer: Floats, defect: Floats, core: complex, mass_flux: float, inlet_mach: float
    ) -> _Mixed:
        """Denton's control volume, after Squire and Young have brought each layer to the speed of the core."""
        width, edge_speed = self.panels.pitch * core.real / abs(core), abs(speed[0]) / abs(core)
        momentum = sum(layer[0, i] * edge_speed ** ((layer[1, i] + 5) / 2) for i in (0, -1)) / width
        layers, edge = (defect[-1] - defect[0]) / (abs(core) * width), self.panels.base_width * edge_speed / width
        from_edge = (layers + edge) ** 2 - layers**2 - _BASE_PRESSURE * edge
        coefficient = 2 * momentum + layers**2 + from_edge
        core_mach = abs(core) * inlet_mach / math.sqrt(_temperature(abs(core), inlet_mach))
        recovery = math.exp(-0.5 * GAMMA * core_mach**2 * coefficient)
        velocity = complex(core.real, core.imag * (1 - momentum / max(1 - layers - edge, 0.2)))
        for _ in range(8):
            density = recovery * float(_density(abs(velocity), inlet_mach))
            velocity = complex(mass_flux / density, velocity.imag)
        mach = abs(velocity) * inlet_mach / math.sqrt(_temperature(abs(velocity), inlet_mach))
        return _Mixed(velocity, density, mach, recovery, from_edge / coefficient)

    def _performance(self, inflow: Inflow, estimate: Performance, inlet_mach: float, mixed: _Mixed) -> Performance:
        section, beta, beta_out = self.section, float(inflow.inlet_angle), math.degrees(cmath.phase(mixed.velocity))
        solidity, secondary = float(section.solidity), estimate.secondary_loss
        if self._turbine:
            walls = float(inflow.aspect_ratio), float(inflow.wall_layer)
            secondary, depth = turbine_losses.secondary_flow(beta, beta_out, float(section.stagger), solidity, *walls)
            loss = (1 - depth) * (1 / mixed.recovery - 1) / dynamic_head(mixed.mach)
            axial_solidity = solidity * math.cos(math.radians(section.stagger))
            loading = zweifel(beta, inlet_mach, beta_out, mixed.mach, axial_solidity)
        else:
            loss = (1 - mixed.recovery) / dynamic_head(inlet_mach)
            swirl_change = abs(math.sin(math.radians(beta)) - mixed.velocity.imag)
            loading = losses.diffusion_factor(abs(mixed.velocity), swirl_change, solidity)
        flow = flow_function(beta, inlet_mach)
        return estimate._replace(
            loss=loss + secondary,
            profile_loss=loss * (1 - mixed.edge_share),
            incidence_loss=0.0,
            shock_loss=0.0,
            trailing_edge_loss=loss * mixed.edge_share,
            secondary_loss=secondary,
            exit_angle=beta_out,
            inlet_mach=inlet_mach,
            outlet_mach=inflow.exit_mach or mixed.mach,
            flow=flow,
            loading=loading,
            choke_margin=(1 + estimate.choke_margin) * estimate.flow / flow - 1,
        )
