"""Against values worked separately for a DCA cascade: metal angles 50° and 20°, solidity 1.25, thickness 0.08."""

from math import cos, radians, sin

import numpy as np
import pytest
from pytest import approx

from turbostudy.physics.cascade import losses, turning

INCIDENCE, DEVIATION = -1.043, 8.044
BETA_IN, BETA_OUT = 50 + INCIDENCE, 20 + DEVIATION
SPEED_RATIO = cos(radians(BETA_IN)) / cos(radians(BETA_OUT))
SWIRL_CHANGE = sin(radians(BETA_IN)) - SPEED_RATIO * sin(radians(BETA_OUT))


def test_reference_incidence_and_deviation():
    assert turning.reference_incidence(50.0, 30.0, 1.25, 0.08, 0.7) == approx(INCIDENCE, abs=1e-3)
    assert turning.lieblein_deviation(BETA_IN, 30.0, 1.25, 0.08, 0.7) == approx(DEVIATION, abs=1e-3)
    assert turning.carter_deviation(20.0, 30.0, 1.25, 0.5) == approx(7.656, abs=1e-3)
    assert turning.deviation_slope(BETA_IN, 1.25) == approx(0.0524, abs=1e-4)


def test_profile_and_end_wall_loss():
    assert losses.diffusion_factor(SPEED_RATIO, SWIRL_CHANGE, 1.25) == approx(0.4178, abs=1e-4)
    diffusion = losses.peak_velocity_ratio(BETA_IN, SWIRL_CHANGE, 1.25) / SPEED_RATIO
    assert diffusion == approx(1.6796, abs=1e-4)
    assert losses.profile_loss(diffusion, BETA_OUT, SPEED_RATIO, 1.25, 2.5e5) == approx(0.01537, abs=1e-5)
    assert losses.end_wall_loss(BETA_IN, BETA_OUT, 1.25, 0.4) == approx(0.02192, abs=1e-5)


def test_the_loss_bucket_at_mach_0_7():
    choke_range, stall_range = losses.low_speed_ranges(BETA_IN, 30.0)
    assert (choke_range, stall_range) == approx((8.003, 7.696), abs=1e-3)
    choke, best, stall = np.add(losses.incidence_limits(choke_range, stall_range, 0.7, 0.7, -90.0), INCIDENCE)
    assert (choke, best, stall) == approx((-7.874, -0.686, 6.226), abs=2e-3)
    least = 0.01537 * (1 + ((best - INCIDENCE) / stall_range) ** 2)
    assert least * losses.bucket((5 - best) / (stall - best)) == approx(0.02582, abs=2e-5)
    peak = losses.peak_velocity_ratio(BETA_IN, SWIRL_CHANGE, 1.25)
    assert losses.supercritical_loss(0.7, peak, 0.7) == 0 < losses.supercritical_loss(0.8, peak, 0.7)


def test_shock_choke_and_stall():
    assert [losses.shock_loss(mach, 10.0) for mach in (0.9, 1.0, 1.4)] == approx([0, 0.01906, 0.13691], abs=1e-5)
    assert losses.choke_ratio(48.957, 0.7, 0.6) == approx(1, abs=1e-4)
    assert losses.stall_velocity_ratio(30.0, 1.25, 0.08, 35.0) == approx(0.6410, abs=1e-4)


@pytest.mark.parametrize("gap", [0.005, 0.02])
def test_leakage_loss_is_the_pressure_across_the_blade_times_the_share_that_leaks(gap):
    density, speed, radius, height, blades = 1.2, 10.0, 0.3, 0.1, 40
    chord, axial = 1.25 * 2 * np.pi * radius / blades, speed * cos(radians(BETA_IN))
    across = 2 * np.pi * radius * density * axial * SWIRL_CHANGE * speed / (blades * chord * cos(radians(35)))
    leak = 0.816 * np.sqrt(2 * density * across) * blades * gap * height * chord * cos(radians(35))
    expected = across * leak / (2 * np.pi * radius * height * density * axial) / (0.5 * density * speed**2)
    assert losses.clearance_loss(BETA_IN, SWIRL_CHANGE, 1.25, 35.0, gap, 0.03) == approx(expected, rel=1e-3)
