import numpy as np
import pytest

from turbostudy.errors import RunFailed
from turbostudy.physics.cascade import BladeSection, BladeToBlade, Inflow, TurbineSection, correlate
from turbostudy.physics.cascade.boundary_layer import march
from turbostudy.physics.cascade.flow import flow_function, speed
from turbostudy.physics.cascade.outline import spread
from turbostudy.physics.cascade.panels import Panels
from turbostudy.physics.gas import dynamic_head

COMPRESSOR = BladeSection("naca65", 45, 15, 1.25, 0.1)


def mapped_cascade(stagger, pole, offset, inlet_angle):
    """Exact flow of unit speed through cusped blades of unit pitch: a circle under the flat-plate cascade's map."""
    turn = np.exp(2j * np.radians(stagger))
    edge = np.sqrt((1 + turn * pole**2) / (pole**2 + turn))  # where the map's derivative vanishes
    centre = offset * edge
    circle = centre + (edge - centre) * np.exp(1j * np.linspace(0.005, 2 * np.pi - 0.005, 8001))
    outer, inner = (pole + circle) / (pole - circle), (circle + 1 / pole) / (circle - 1 / pole)
    outer, inner = (np.log(abs(each)) + 1j * np.unwrap(np.angle(each)) for each in (outer, inner))
    slope = 2 * pole / (pole**2 - circle**2) - turn * 2 / pole / (circle**2 - pole**-2)
    inlet = np.exp(-1j * np.radians(inlet_angle))

    def velocity(at, swirl_out):
        def with_image(strength, place):
            image = centre + abs(edge - centre) ** 2 / np.conj(place - centre)
            return strength / (at - place) + np.conj(strength) / (at - image)

        return with_image(inlet, -pole) - with_image(inlet.real - 1j * swirl_out, pole)

    swirl = (velocity(edge, 0) / (velocity(edge, 0) - velocity(edge, 1))).real
    return (outer + turn * inner) / (2 * np.pi), abs(velocity(circle, swirl) / slope), np.arctan2(swirl, inlet.real)


@pytest.mark.parametrize(
    ("stagger", "pole", "offset", "inlet_angle"), [(35, 1.6, -0.15 - 0.05j, 52), (-30, 1.6, -0.15 + 0.25j, 10)]
)
def test_panels_match_the_exact_flow_through_a_mapped_cascade(stagger, pole, offset, inlet_angle):
    outline, exact, exit_angle = mapped_cascade(stagger, pole, offset, inlet_angle)
    chord = abs(outline - outline[0]).max()
    outline = (outline - outline[0]) / chord
    panels = Panels(spread(outline, 110, 0.035, 0.25, 0.012), 1 / chord)
    inlet = np.exp(1j * np.radians(inlet_angle))
    found = panels.from_inlet @ [inlet.real, inlet.imag]
    leaving = panels.passage_mean(inlet, found, 0 * found, np.ones(len(panels.stations)))[-1]
    error = abs(found) - exact[abs(panels.nodes[:, None] - outline).argmin(axis=1)]
    assert np.angle(leaving, deg=True) == pytest.approx(np.degrees(exit_angle), abs=0.05)
    assert np.sqrt(np.mean(error**2)) < 0.01


@pytest.mark.parametrize(("reynolds", "turbulence", "expected"), [(1e5, 0.1, 0.664 / 1e5**0.5), (1e7, 10, 0.0015)])
def test_a_flat_plate_has_the_drag_of_blasius_and_of_schlichting(reynolds, turbulence, expected):
    distance = np.sinh(np.linspace(-6, 6, 200)) / np.sinh(6)
    layer, ones = np.empty((3, 200)), np.ones(200)
    march(distance, np.sign(distance), ones, ones / reynolds, turbulence, layer)
    assert layer[0, [0, -1]] == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize(
    ("section", "inflow"),
    [
        (COMPRESSOR, Inflow(45, 0.1)),
        (COMPRESSOR, Inflow(45, 0.6)),
        (TurbineSection(), Inflow(35, exit_mach=0.1)),
        (TurbineSection(), Inflow(35, exit_mach=0.7)),
    ],
)
def test_the_surface_pressure_balances_the_change_of_tangential_momentum(section, inflow):
    solution = BladeToBlade(section).solve(inflow)
    result, inlet = solution.performance, np.radians(inflow.inlet_angle)
    pressure = 1 - np.array([dynamic_head(mach) for mach in solution.mach])
    force = np.trapezoid(np.append(pressure, pressure[0]), np.append(solution.points, solution.points[0]).real)
    swirl = np.sin(inlet) - speed(result.outlet_mach) / speed(result.inlet_mach) * np.sin(np.radians(result.exit_angle))
    momentum = 1.4 * (1 - dynamic_head(result.inlet_mach)) * result.inlet_mach**2 * np.cos(inlet) * swirl
    assert force == pytest.approx(momentum / section.solidity, rel=0.03)


def test_mass_is_conserved_and_a_contracting_stream_tube_unloads_a_compressor():
    plain, contracted = (BladeToBlade(COMPRESSOR).solve(Inflow(48, 0.5, avdr=avdr)).performance for avdr in (1, 1.15))
    leaving = flow_function(contracted.exit_angle, contracted.outlet_mach) * (1 - contracted.loss * dynamic_head(0.5))
    assert leaving == pytest.approx(1.15 * contracted.flow, rel=1e-4)
    assert contracted.loading < plain.loading
    assert 0.3 < plain.exit_angle - contracted.exit_angle < 2.5  # Pollard and Gostelow's rule gives 1.5


def test_a_turbine_gives_the_same_flow_from_its_inlet_or_its_exit_mach_number():
    solver = BladeToBlade(TurbineSection())
    one = solver.solve(Inflow(35, exit_mach=0.6)).performance
    other = solver.solve(Inflow(35, one.inlet_mach)).performance
    assert one.outlet_mach == pytest.approx(0.6, abs=1e-3)
    assert other == pytest.approx(one, rel=5e-3)
    assert one.exit_angle == pytest.approx(correlate(TurbineSection(), Inflow(35, exit_mach=0.6)).exit_angle, abs=2)


def test_twice_the_panels_change_little():
    coarse, fine = (BladeToBlade(TurbineSection(), nodes).solve(Inflow(35, 0.3)).performance for nodes in (110, 220))
    assert coarse.exit_angle == pytest.approx(fine.exit_angle, abs=0.1)
    assert coarse.loss == pytest.approx(fine.loss, rel=0.03)


@pytest.mark.parametrize(
    ("section", "inflow", "cause"),
    [
        (TurbineSection(), Inflow(35, 0.7), "choked"),
        (TurbineSection(), Inflow(35, exit_mach=1.1), "subsonic"),
        (COMPRESSOR, Inflow(55, 0.85), "surface Mach"),
    ],
)
def test_flow_outside_the_range_fails_with_its_cause(section, inflow, cause):
    with pytest.raises(RunFailed, match=cause):
        BladeToBlade(section).solve(inflow)
