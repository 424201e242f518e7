"""Exact solutions in an annulus from 0.2 to 0.4 m. A very hot gas stands for an incompressible one."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.special import j0, j1

from turbostudy.physics.compressor.grid import Grid, duct_grid
from turbostudy.physics.compressor.iteration import Iteration, NotConverged, Target
from turbostudy.physics.compressor.records import ROW, SECTION
from turbostudy.physics.gas import Gas, pressure

PERFECT, HOT = Gas(287.0, 1004.5), 3e5
ENTROPY = 1004.5 * np.log(HOT / 288.15)
DENSITY = pressure(PERFECT, HOT, ENTROPY) / (287.0 * HOT)
FLOW = DENSITY * 150 * np.pi * 0.12
RADII = [0.2, 0.3, 0.4]


def annulus(z):
    return duct_grid(*(np.column_stack([z, np.full(len(z), r)]) for r in (0.2, 0.4)))


def with_disc(grid, station):
    """A stationary row with no loss, whose trailing edge is this station."""
    grid.stations["row"][station] = 0
    return Grid(grid.stations, np.array([(0, 1, 1, 0, station)], ROW), np.zeros((1, 2), SECTION), grid.places, ["disc"])


def hot_flow(grid, lines):
    flow = Iteration(grid, (np.linspace(0.2, 0.4, lines) ** 2 - 0.04) / 0.12, gas=PERFECT)
    flow.inlet[0], flow.inlet[1] = 1004.5 * HOT, ENTROPY
    return flow


def start_of(flow, mass_flow):
    flow.state.vector[:] = flow.guess(mass_flow, mass_flow)
    flow.state.closure[:] = 0
    return flow.state.vector.copy()


def across(flow, station, field="vm"):
    return np.interp(RADII, flow.nodes["r"][station], flow.nodes[field][station])


def test_a_compressible_free_vortex():
    flow = Iteration(annulus(np.linspace(0, 0.4, 3)), np.linspace(0, 1, 41), gas=PERFECT)
    flow.inlet[2] = 30
    flow.converge(Target("flow", 59.864), start_of(flow, 59.864))
    assert flow.nodes["vm"] == approx(150, rel=1e-4)
    assert across(flow, 1, "p") == approx([76333, 82773, 85116], rel=1e-4)


def test_a_forced_vortex_behind_an_actuator_disc():
    z = np.concatenate([np.linspace(-0.6, 0, 25) - 1e-4, np.linspace(0, 0.6, 25) + 1e-4])
    flow = hot_flow(with_disc(annulus(z), 25), 21)
    state = start_of(flow, FLOW)
    radius = np.linspace(0.2, 0.4, 21)
    for _ in range(6):  # the swirl is to be 200 r far downstream, wherever the streamlines end up
        flow.swirl[0] = 200 * radius**2
        flow.converge(Target("flow", FLOW), state)
        state, radius = flow.state.vector.copy(), flow.nodes["r"][-1].copy()
    assert across(flow, -1) == approx([165.486, 152.924, 133.363], rel=1e-3)
    assert across(flow, 24) == approx([157.7, 151.5, 141.7], rel=6e-3)  # the theory is first order
    assert across(flow, 0) == approx(150, rel=1e-4)


def test_a_constant_angle():
    grid = with_disc(annulus(np.array([0.0, 50, 100])), 2)
    grid.tables["metal_out"] = 45
    flow = hot_flow(grid, 21)
    flow.load[:] = -1
    flow.converge(Target("throttle", FLOW * np.sqrt(HOT / 288.15)), start_of(flow, FLOW))
    assert across(flow, 2) == approx([184.585, 150.713, 130.521], rel=1e-3)
    assert np.exp(flow.state.flows[0]) == approx(FLOW, rel=1e-4)


def wavy_error(lines, stations, lean):
    """Bragg and Hawthorne's flow has curvature, swirl and a total pressure that varies across it."""
    k = np.sqrt(39)

    def stream(x, r):
        return 50 * r**2 + 4 * r * j1(k * r) * np.cos(5 * x)

    def wall(x, value):
        return [(at, brentq(lambda r, at=at: stream(at, r) - value, 0.1, 0.6)) for at in x]

    x = np.linspace(-0.3 * np.pi, 0.5 * np.pi, stations)
    low, high = 2.40831, 8.79614
    fractions = np.linspace(0, 1, lines)
    flow = Iteration(duct_grid(np.array(wall(x, low)), np.array(wall(x + lean, high))), fractions, gas=PERFECT)
    psi = low + fractions * (high - low)
    flow.inlet[:] = 1004.5 * HOT + 3200 * psi, ENTROPY + 0 * psi, 8 * psi
    mass_flow = 2 * np.pi * DENSITY * (high - low)
    flow.converge(Target("flow", mass_flow), start_of(flow, mass_flow), 1e-6)
    middle = flow.nodes[(x > -0.01) & (x < 0.64)]
    z, r = middle["z"], middle["r"]
    exact = np.hypot(100 + 4 * k * j0(k * r) * np.cos(5 * z), 20 * j1(k * r) * np.sin(5 * z))
    return abs(middle["vm"] / exact - 1).max()


@pytest.mark.parametrize("lean", [0.0, 0.08])
def test_wavy_swirling_flow_converges_at_second_order(lean):
    coarse, fine = wavy_error(7, 25, lean), wavy_error(13, 49, lean)
    assert fine < 2e-3 and fine < coarse / 3


def test_a_flow_that_cannot_exist_says_where_and_why():
    flow = Iteration(annulus(np.linspace(0, 0.4, 3)), np.linspace(0, 1, 7), gas=PERFECT)
    with pytest.raises(NotConverged, match="chokes at station 1"):
        flow.converge(Target("flow", 95.0), start_of(flow, 95.0))
    flow = hot_flow(annulus(np.linspace(0, 0.4, 3)), 7)
    flow.inlet[2] = np.linspace(0, 150, 7)
    with pytest.raises(NotConverged, match=r"reverses at station 1, \d+% of the span"):
        flow.converge(Target("flow", FLOW), start_of(flow, FLOW))
