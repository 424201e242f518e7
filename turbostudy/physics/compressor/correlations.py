"""The cascade correlations applied to blade elements, as separate terms that a closure weights and adds."""

import math
from collections.abc import Sequence

import numpy as np

from turbostudy.compiled import compiled
from turbostudy.physics.cascade.losses import (
    bucket,
    clearance_loss,
    end_wall_loss,
    incidence_limits,
    low_speed_ranges,
    peak_velocity_ratio,
    profile_loss,
    shroud_loss,
    stall_velocity_ratio,
    supercritical_loss,
)
from turbostudy.physics.cascade.sections import SHAPE_FACTORS, BladeSection
from turbostudy.physics.cascade.turning import (
    acceleration_deviation,
    carter_deviation,
    deviation_slope,
    lieblein_deviation,
    reference_incidence,
)
from turbostudy.physics.compressor.constants import DEVIATION_TERMS, LOSS_TERMS
from turbostudy.physics.compressor.records import SECTION, Records

TERMS = np.dtype([(name, "f8") for name in (*DEVIATION_TERMS, *LOSS_TERMS)])
_WALL_DEPTH = 0.12  # of the span, over which a wall's effect falls by e
_USUAL_LOSS = 0.02  # scales the low-speed bucket, so that its constants are near 1
_SHROUD_WIDTH = 0.1  # the standard deviation of its wake, in spans


def section_records(sections: Sequence[BladeSection], contraction: float) -> Records:
    """All that depends on the sections alone, in a row whose exit has `contraction` times its inlet area."""
    records = np.zeros(len(sections), SECTION)
    for record, each in zip(records, sections, strict=True):
        for name in "metal_in metal_out stagger solidity thickness leading_edge camber_position shock_angle".split():  # noqa: SIM905
            record[name] = getattr(each, name)
        record["thickness_position"] = each.thickness_position
        record["shape"] = shape = SHAPE_FACTORS[each.family]
        record["throat"], record["throat_position"] = each.throat(contraction)
        cascade = each.camber, each.solidity, each.thickness
        record["incidence_ref"] = reference_incidence(each.metal_in, *cascade, shape)
        beta = each.metal_in + float(record["incidence_ref"])
        record["lieblein"] = lieblein_deviation(beta, *cascade, shape)
        record["carter"] = carter_deviation(each.metal_out, each.camber, each.solidity, each.camber_position)
        record["choke_range"], record["stall_range"] = low_speed_ranges(beta, each.camber)
        record["stall_ratio"] = stall_velocity_ratio(*cascade, each.stagger)
    return records


@compiled
def _near(distance: float) -> float:
    """1 at 5 % of the span from a wall, and no more nearer to it, where there are no measurements."""
    return math.exp(-(max(distance, 0.05) - 0.05) / _WALL_DEPTH)


@compiled
def _cascade_losses(e: Records, term: Records, beta_ref: float, incidence: float, mach: float) -> None:
    """The reference condition has Vm2 = Vm1: with the actual ratio, loss and diffusion feed each other without end."""
    exit_ref = e.metal_out + e.lieblein
    speed_ratio = math.cos(math.radians(beta_ref)) / math.cos(math.radians(exit_ref))
    swirl_change = math.sin(math.radians(beta_ref)) - speed_ratio * math.sin(math.radians(exit_ref))
    peak = peak_velocity_ratio(beta_ref, swirl_change, e.solidity)
    term.profile = profile_loss(min(peak / speed_ratio, 2.5), exit_ref, speed_ratio, e.solidity, e.reynolds)
    term.end_wall = end_wall_loss(beta_ref, exit_ref, e.solidity, e.chord / (e.solidity * e.height))
    beta_choke = math.degrees(math.acos(min(math.cos(math.radians(e.beta1)) / e.choke, 1.0)))
    limit = min(beta_choke - beta_ref, -1.0) if beta_choke > 0 else -90.0  # past that, the solver chokes the row
    choke, best, stall = incidence_limits(e.choke_range, e.stall_range, mach, e.shape, limit)
    least = term.profile * (1 + (best / e.stall_range) ** 2) + supercritical_loss(mach, peak, e.shape)
    offset = (incidence - best) / (stall - best if incidence > best else best - choke)
    term.bucket = least * bucket(offset) - term.profile


@compiled
def evaluate_terms(elements: Records, terms: Records) -> None:
    """Both are one-dimensional. `constants` says what each term is. Inputs are held within what has been tested."""
    for n in range(len(elements)):
        e, term = elements[n], terms[n]
        tip, hub, rotor, stator = _near(1 - e.span), _near(e.span), e.rotor, 1 - e.rotor
        beta_ref = min(e.metal_in + e.incidence_ref, 80.0)
        incidence = min(max(e.beta1 - beta_ref, -30.0), 30.0)
        diffusion, mach = min(max(e.diffusion, 0.0), 0.75), min(e.mach1, 2.0)

        term.lieblein, term.rotor_carter, term.stator_carter = e.lieblein, rotor * e.carter, stator * e.carter
        off_design = deviation_slope(beta_ref, e.solidity) * incidence
        term.rotor_incidence, term.stator_incidence = rotor * off_design, stator * off_design
        term.acceleration = acceleration_deviation(min(max(e.velocity_ratio, 0.5), 1.6))
        term.contraction = acceleration_deviation(min(max(e.mvdr, 0.6), 1.6))
        term.rotor_offset, term.stator_offset = rotor, stator
        term.rotor_walls, term.stator_casing, term.stator_hub = rotor * (tip + hub), stator * tip, stator * hub
        term.aspect = min(max(e.chord / e.height, 0.4), 1.0) - 0.7
        term.choking = rotor * min(max(e.choke - 0.88, 0.0) / 0.12, 1.5) ** 2

        _cascade_losses(e, term, beta_ref, incidence, mach)
        term.thickness, term.stator_base = e.thickness * e.solidity, stator
        stalling = _USUAL_LOSS * (bucket(max(incidence / e.stall_range, 0.0)) - 1)
        term.rotor_stalling, term.stator_stalling = rotor * stalling, stator * stalling
        term.tip_stalling = rotor * stalling * e.span**2
        term.negative_incidence = _USUAL_LOSS * (bucket(min(incidence / e.choke_range, 0.0)) - 1) * mach**2
        term.shock = e.shock
        term.hub_loading, term.tip_loading = rotor * hub * diffusion, rotor * tip * diffusion**2
        term.casing_layer = stator * tip
        leakage = clearance_loss(e.beta1, e.swirl_change, e.solidity, e.stagger, e.gap, mach) / e.number**0.2
        term.clearance = leakage * 2 * (e.span if rotor else 1 - e.span)
        wake = math.exp(-0.5 * ((e.span - e.shroud_span) / _SHROUD_WIDTH) ** 2) / (2.5066 * _SHROUD_WIDTH)
        term.shroud = shroud_loss(mach, e.shroud_thickness) * wake
