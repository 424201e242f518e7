import numpy as np
import pytest
from pytest import approx

from turbostudy.errors import InputError, RunFailed
from turbostudy.physics.cascade.coordinates import TabulatedSection
from turbostudy.physics.cascade.sections import BladeSection


@pytest.mark.parametrize("family", ["naca65", "c4", "dca", "mca"])
def test_a_section_has_its_chord_stagger_and_thickness(family):
    section = BladeSection(family, 50, 20, 1.25, 0.08)
    suction, pressure = section.surfaces(201)
    assert abs(suction - pressure).max() == approx(0.08, rel=5e-3)
    assert suction[-1] == approx(np.exp(1j * np.radians(35))) and suction[0] == approx(0, abs=1e-9)
    assert section.camber_line(np.array([0.5]))[0] * np.exp(-1j * np.radians(35)) == approx(
        0.5 + 0.5j * np.tan(np.radians(7.5))
    )


def test_two_arcs_leave_at_their_three_angles():
    section = BladeSection("mca", 60, 40, 1.4, 0.04, transition_angle=58, transition_position=0.6)
    line = section.camber_line(np.array([0, 1e-6, 0.6, 0.6 + 1e-6, 1 - 1e-6, 1]))
    assert np.angle(np.diff(line)[::2], deg=True) == approx([60, 58, 40], abs=1e-3)
    assert section.camber_position > 0.6


def test_the_throat_between_flat_plates_is_the_projected_pitch_less_their_thickness():
    plates = BladeSection("dca", 55, 55, 1.5, 0.02, leading_edge=0.02, trailing_edge=0.02)
    assert plates.throat().opening == approx(np.cos(np.radians(55)) - 0.02 * 1.5)
    assert plates.throat(0.8).position > 0.5 > plates.throat(1.2).position


def test_the_shock_lands_where_aungiers_construction_puts_it():
    section = BladeSection("dca", 62, 54, 1.3, 0.04, leading_edge=0, trailing_edge=0)
    entry = 58 + np.degrees(2 * np.arctan(np.tan(np.radians(2)) + 0.04))
    assert entry - section.shock_angle == approx(10.911, abs=0.3)


def test_impossible_sections_are_refused():
    with pytest.raises(InputError, match="did you mean 'naca65'"):
        BladeSection("naca-65", 50, 20, 1.25, 0.08)
    with pytest.raises(RunFailed, match="overlap"):
        BladeSection("dca", 70, 60, 4.0, 0.2).throat()


@pytest.mark.parametrize("digits", [3, 4])
def test_a_rounded_outline_with_a_sharp_trailing_edge_is_measured(digits):
    points = BladeSection("naca65", 45, 15, 1.25, 0.1).outline().round(digits)
    section = TabulatedSection.from_points(points.real, points.imag, "naca65", 1.25)
    assert (section.metal_in, section.metal_out, 300 * section.thickness) == pytest.approx((45, 15, 30), abs=0.5)
