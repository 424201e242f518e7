"""A plane cascade's performance from the correlations, for any number of inflows at once."""

import math
from typing import NamedTuple

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.compiled import compiled
from turbostudy.errors import InputError
from turbostudy.physics.cascade import losses, turbine_losses, turning
from turbostudy.physics.cascade.coordinates import TabulatedSection
from turbostudy.physics.cascade.flow import Inflow, Performance, flow_function, speed, subsonic_mach, zweifel
from turbostudy.physics.cascade.sections import SHAPE_FACTORS, BladeSection
from turbostudy.physics.cascade.turbine_section import TurbineSection
from turbostudy.physics.gas import area_ratio, dynamic_head, normal_shock_recovery

AnySection = BladeSection | TurbineSection | TabulatedSection
CHOKED = "the cascade is choked; reduce the Mach number or open the throat"
_TOLERANCE = 1e-7


class _Turbine(NamedTuple):
    metal_in: float
    metal_out: float
    stagger: float
    solidity: float
    thickness: float
    leading_edge: float
    trailing_edge: float
    wedge_angle: float
    throat_opening: float
    back_curvature: float


class _Compressor(NamedTuple):
    metal_in: float
    solidity: float
    shape: float
    reference_in: float  # the flow angles of least loss at low speed
    reference_out: float
    choke_range: float
    stall_range: float
    opening: float
    throat_position: float
    shock_angle: float


def is_turbine(section: AnySection) -> bool:
    return isinstance(section, TurbineSection) or section.family == "turbine"


def correlate(section: AnySection, inflow: Inflow) -> Performance:
    """A section's performance by the correlations: arrays of the inflow's shape, or numbers if it holds numbers."""
    inflow.check()
    if inflow.exit_mach is not None and not is_turbine(section):
        raise InputError("exit_mach sets the flow of a turbine only; give a compressor its inlet mach")
    columns = np.broadcast_arrays(*(math.nan if each is None else each for each in inflow))
    rows = np.column_stack([column.ravel() for column in columns]).astype(float)
    results = np.full((len(rows), len(Performance._fields)), np.nan)
    if is_turbine(section):
        _turbine_rows(_Turbine(*(float(getattr(section, name)) for name in _Turbine._fields)), rows, results)
    else:
        blade = section.equivalent() if isinstance(section, TabulatedSection) else section
        _compressor_rows(_compressor(blade), rows, results)  # type: ignore[arg-type]
    return Performance(*(column.reshape(columns[0].shape)[()] for column in results.T))


def _compressor(section: BladeSection) -> _Compressor:
    metal_in, shape = float(section.metal_in), SHAPE_FACTORS[section.family]
    cascade = float(section.camber), float(section.solidity), float(section.thickness)
    inlet = metal_in + turning.reference_incidence(metal_in, *cascade, shape)
    outlet = section.metal_out + turning.lieblein_deviation(inlet, *cascade, shape)
    ranges = losses.low_speed_ranges(inlet, cascade[0])
    return _Compressor(metal_in, cascade[1], shape, inlet, outlet, *ranges, *section.throat(), section.shock_angle)


@compiled
def _turbine_rows(blade: _Turbine, rows: Floats, results: Floats) -> None:
    for n in range(len(rows)):
        beta, mach, reynolds, avdr, exit_mach, _, aspect_ratio, wall_layer = rows[n]
        point = _turbine_point(blade, beta, mach, reynolds, avdr, exit_mach, aspect_ratio, wall_layer)
        if math.isfinite(point.loss + point.inlet_mach + point.outlet_mach):
            for k, value in enumerate(point):
                results[n, k] = value


@compiled
def _turbine_point(
    blade: _Turbine,
    beta: float,
    mach: float,
    reynolds: float,
    avdr: float,
    exit_mach: float,
    aspect_ratio: float,
    wall_layer: float,
) -> Performance:
    spacing, opening = 1 / blade.solidity, blade.throat_opening
    scale = turbine_losses.incidence_scale(
        blade.leading_edge / spacing, blade.wedge_angle, blade.metal_in, blade.metal_out
    )
    incidence_energy = turbine_losses.incidence_energy(scale * (beta - blade.metal_in))
    friction = turbine_losses.reynolds_factor(reynolds)
    from_inlet = math.isnan(exit_mach)
    mach_in, mach_out = (mach, min(mach, 0.5)) if from_inlet else (0.3 * exit_mach, exit_mach)
    for _ in range(200):
        beta_out = turbine_losses.exit_angle(opening, spacing * blade.back_curvature, mach_out)
        impulse = min(blade.metal_in / abs(beta_out), 1.2)
        secondary, depth = turbine_losses.secondary_flow(
            beta, beta_out, blade.stagger, blade.solidity, aspect_ratio, wall_layer
        )
        profile = friction * turbine_losses.profile_loss(impulse, beta_out, spacing, blade.thickness, mach_in, mach_out)
        shock = 0.0 if math.isinf(aspect_ratio) else friction * turbine_losses.inlet_shock_loss(mach_in, mach_out)
        shock += (profile + shock) * turbine_losses.supersonic_rise(mach_out)
        edge_energy = turbine_losses.trailing_edge_energy(impulse, blade.trailing_edge / (opening * spacing))
        edge = turbine_losses.pressure_loss(edge_energy, mach_out)
        incidence = turbine_losses.pressure_loss(incidence_energy, mach_out)
        loss = (1 - depth) * (profile + incidence + shock + edge) + secondary
        expansion = avdr * (1 + loss * dynamic_head(mach_out))
        before = mach_in + mach_out
        if from_inlet:
            mach_out = subsonic_mach(beta_out, flow_function(beta, mach_in) * expansion)
        else:
            mach_in = subsonic_mach(beta, min(flow_function(beta_out, mach_out) / expansion, opening / avdr))
        if not abs(mach_in + mach_out - before) > _TOLERANCE * before:
            break
    flow, least = flow_function(beta, mach_in), profile + shock + edge
    return Performance(
        loss,
        (1 - depth) * profile,
        (1 - depth) * incidence,
        (1 - depth) * shock,
        (1 - depth) * edge,
        secondary,
        beta_out,
        mach_in,
        mach_out,
        flow,
        zweifel(beta, mach_in, beta_out, mach_out, blade.solidity * math.cos(math.radians(blade.stagger))),
        opening / (avdr * flow) - 1 if opening > (1 - 1e-5) * avdr * flow else math.nan,
        turbine_losses.chi_at_loss(least, mach_out, scale * (-80 - blade.metal_in)) / scale,
        turbine_losses.chi_at_loss(least, mach_out, scale * (80 - blade.metal_in)) / scale,
    )


@compiled
def _compressor_rows(blade: _Compressor, rows: Floats, results: Floats) -> None:
    for n in range(len(rows)):
        beta, mach, reynolds, avdr, _, _, aspect_ratio, _ = rows[n]
        point = _compressor_point(blade, beta, mach, reynolds, avdr, aspect_ratio)
        if math.isfinite(point.outlet_mach) and point.choke_margin >= 0:
            for k, value in enumerate(point):
                results[n, k] = value


@compiled
def _compressor_point(
    blade: _Compressor, beta: float, mach: float, reynolds: float, avdr: float, aspect_ratio: float
) -> Performance:
    solidity, flow, offset = blade.solidity, flow_function(beta, mach), beta - blade.reference_in
    opening = blade.opening * (1 + (1 / avdr - 1) * blade.throat_position) * normal_shock_recovery(mach)
    widest = opening * area_ratio(mach)
    throat_limit = math.degrees(math.acos(widest)) - blade.reference_in if widest < 1 else -90.0
    low, best, high = losses.incidence_limits(blade.choke_range, blade.stall_range, mach, blade.shape, throat_limit)
    bucket = losses.bucket((offset - best) / (high - best if offset > best else best - low))
    unaccelerated = blade.reference_out + turning.deviation_slope(blade.reference_in, solidity) * offset
    passage_shock = losses.shock_loss(mach, beta - blade.shock_angle)
    inlet, reference_in = math.radians(beta), math.radians(blade.reference_in)
    axial_ratio = avdr
    for _ in range(200):
        beta_out = unaccelerated + turning.acceleration_deviation(axial_ratio)
        reference_out = blade.reference_out + turning.acceleration_deviation(axial_ratio)
        ratio = axial_ratio * math.cos(reference_in) / math.cos(math.radians(reference_out))
        swirl = math.sin(reference_in) - ratio * math.sin(math.radians(reference_out))
        peak = losses.peak_velocity_ratio(blade.reference_in, swirl, solidity)
        profile = losses.profile_loss(peak / ratio, reference_out, ratio, solidity, reynolds)
        profile *= 1 + (best / blade.stall_range) ** 2
        supercritical = losses.supercritical_loss(mach, peak, blade.shape)
        secondary = 0.0
        if math.isfinite(aspect_ratio):
            secondary = losses.end_wall_loss(blade.reference_in, reference_out, solidity, 1 / (solidity * aspect_ratio))
        least = profile + supercritical + passage_shock + secondary
        incidence = min((profile + supercritical) * (bucket - 1), max(losses.MOST_LOSS - least, 0.0))
        mach_out = subsonic_mach(beta_out, flow * avdr / (1 - (least + incidence) * dynamic_head(mach)))
        ratio = speed(mach_out) / speed(mach)
        step = ratio * math.cos(math.radians(beta_out)) / math.cos(inlet) - axial_ratio
        axial_ratio += step
        if not abs(step) > _TOLERANCE:
            break
    reference = blade.reference_in - blade.metal_in
    return Performance(
        least + incidence,
        profile,
        incidence,
        supercritical + passage_shock,
        0.0,
        secondary,
        beta_out,
        mach,
        mach_out,
        flow,
        losses.diffusion_factor(ratio, abs(math.sin(inlet) - ratio * math.sin(math.radians(beta_out))), solidity),
        opening / flow - 1,
        reference + low,
        reference + high,
    )
