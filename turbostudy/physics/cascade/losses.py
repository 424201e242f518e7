"""Loss, choke and stall of compressor cascades, after Aungier (Axial-Flow Compressors, 2003) unless named.

Loss is (p02,ideal - p02)/(p01 - p1) in the row's frame. Angles and ranges of validity are those of `turning`.
`velocity_ratio` is Vm2/Vm1, and `speed_ratio` W2/W1.
"""

import math

from turbostudy.compiled import compiled
from turbostudy.physics.gas import (
    GAMMA,
    area_ratio,
    dynamic_head,
    expanded_mach,
    normal_shock_recovery,
    total_temperature_ratio,
)

MOST_LOSS = 0.5
_REYNOLDS = 2.5e5  # of the cascade tests


@compiled
def diffusion_factor(speed_ratio: float, swirl_change: float, solidity: float) -> float:
    """Lieblein's. `swirl_change` is ΔWθ/W1, or in an annulus Δ(rVθ)/(r·W1)."""
    return 1 - speed_ratio + swirl_change / (2 * solidity)


@compiled
def peak_velocity_ratio(beta_in: float, swirl_change: float, solidity: float) -> float:
    """Wmax/W1 at reference incidence. Over `speed_ratio`, it is the equivalent diffusion ratio."""
    return 1.12 + 0.61 * math.cos(math.radians(beta_in)) * abs(swirl_change) / solidity


@compiled
def profile_loss(diffusion: float, beta_out: float, speed_ratio: float, solidity: float, reynolds: float) -> float:
    """From the equivalent diffusion ratio. Above 2, where the fit ends, it follows its tangent."""
    if reynolds < _REYNOLDS:
        friction = math.sqrt(_REYNOLDS / reynolds) - 1
    else:
        friction = (math.log(_REYNOLDS) / math.log(reynolds)) ** 2.58 - 1
    excess = min(max(diffusion - 1, 0.0), 1.0)
    wake = 0.004 * (1 + friction + 3.1 * excess**2 + 0.4 * excess**8 + 9.4 * max(diffusion - 2, 0.0))
    return 2 * wake * solidity / math.cos(math.radians(beta_out)) * speed_ratio**2


def low_speed_ranges(beta: float, camber: float) -> tuple[float, float]:
    """From the reference inlet angle `beta`, down to choke and up to stall: where loss doubles."""
    beta, camber = abs(beta), max(camber, 0.0)
    stall = (10.3 + (2.92 - beta / 15.6) * camber / 8.2) / (1 + camber / (15.6 * 8.2))
    choke = 9.0
    for _ in range(30):
        step = 9 - (1 - (30 / max(beta - choke, 20.0)) ** 0.48) * camber / 4.176 - choke
        choke += 0.9 * step
        if abs(step) < 1e-5:
            break
    return max(choke, 2.0), max(stall, 2.0)


@compiled
def incidence_limits(
    choke_range: float, stall_range: float, mach: float, shape: float, throat_limit: float
) -> tuple[float, float, float]:
    """The incidences of choke, least loss and stall, each less the reference incidence, as `throat_limit` is."""
    stall = stall_range / (1 + 0.5 * (min(shape, 1.0) * mach) ** 3)
    choke = min(max(-choke_range / (1 + 0.5 * mach**3), throat_limit + 1), stall - 2)
    return choke, choke + (stall - choke) * choke_range / (choke_range + stall_range), stall


@compiled
def bucket(offset: float) -> float:
    """Loss over the least, at `offset` from its incidence: -1 is choke and 1 is stall."""
    if offset > 1:
        return 2 * offset
    return 1 + offset**2 if offset >= -2 else -3 - 4 * offset


@compiled
def supercritical_loss(mach: float, peak_ratio: float, shape: float) -> float:
    """What is added to the least loss once the suction surface is sonic."""
    sonic_ratio = math.sqrt(2 * total_temperature_ratio(mach) / (GAMMA + 1)) / mach
    critical = mach * sonic_ratio / peak_ratio
    return shape * (max(min(mach, 1.0) / critical - 1, 0.0) * sonic_ratio) ** 2


@compiled
def shock_loss(mach: float, turning: float) -> float:
    """Miller, Lewis and Hartmann (1961), to Mach 1.5 or so; faded in from 0.9 to 1.

    `turning` is from the inflow to the suction surface at the shock's foot.
    """
    if mach <= 0.9:
        return 0.0
    ahead, onset = max(mach, 1.0), min((mach - 0.9) / 0.1, 1.0)
    mean = (ahead + expanded_mach(ahead, min(max(turning, 0.0), 40.0))) / 2
    return onset**2 * (3 - 2 * onset) * (1 - normal_shock_recovery(mean)) / dynamic_head(ahead)


@compiled
def end_wall_loss(beta_in: float, beta_out: float, solidity: float, pitch_over_span: float) -> float:
    """Howell's (1945) secondary and annulus drag, averaged over the span."""
    tan_in, tan_out = math.tan(math.radians(beta_in)), math.tan(math.radians(beta_out))
    cos_mean = 1 / math.sqrt(1 + (tan_in + tan_out) ** 2 / 4)
    lift = 2 / solidity * cos_mean * (tan_in - tan_out)
    return (0.018 * lift**2 + 0.02 * pitch_over_span) * solidity / (1 + tan_in**2) / cos_mean**3


@compiled
def clearance_loss(
    beta_in: float, swirl_change: float, solidity: float, stagger: float, gap_over_span: float, mach: float
) -> float:
    """Of a first row's tip leakage, averaged over the span; later rows divide by their number to the 0.2."""
    axial_solidity, cos_in = solidity * math.cos(math.radians(stagger)), math.cos(math.radians(beta_in))
    loading = cos_in * abs(swirl_change) / axial_solidity  # the pressure across the blade, over ρW1²
    leakage = 0.816 * math.sqrt(2 * loading) * axial_solidity * gap_over_span / cos_in
    head = dynamic_head(mach)
    return loading * leakage * GAMMA * mach**2 * (1 - head) / head


@compiled
def shroud_loss(mach: float, thickness_over_span: float) -> float:
    """Of a part-span shroud, averaged over the span.

    It is a strut with a drag coefficient of 0.45 on its frontal area, junctions included, which doubles
    through the transonic range. These two figures are estimates, not a published correlation.
    """
    drag = 0.45 * (1 + min(max((mach - 0.7) / 0.5, 0.0), 1.0))
    head = dynamic_head(mach)
    return drag * thickness_over_span * 0.5 * GAMMA * mach**2 * (1 - head) / head


@compiled
def choke_ratio(beta: float, mach: float, opening: float) -> float:
    """The flow over what the throat can pass. `opening` is o/s, times any change of area or total pressure."""
    return math.cos(math.radians(beta)) / (opening * area_ratio(mach))


def stall_velocity_ratio(camber: float, solidity: float, thickness: float, stagger: float) -> float:
    """The √((p02 - p2)/(p01 - p1)) below which a row stalls."""
    half = max(math.radians(abs(camber)) / 2, 1e-6)
    length = max(1.1, half * solidity / (math.sin(half) * math.cos(math.radians(stagger))))
    return (0.15 + 11 * thickness) / (0.25 + 10 * thickness) / (1 + 0.4 * length**0.65)
