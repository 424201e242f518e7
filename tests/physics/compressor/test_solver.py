from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from turbostudy.errors import InputError
from turbostudy.physics.compressor import (
    Compressor,
    NotConverged,
    SpeedLine,
    design_blades,
    doubt,
    load_machine,
    varied,
)
from turbostudy.physics.compressor.blade_shapes import blade_rows
from turbostudy.physics.compressor.drawings import loss_breakdown
from turbostudy.physics.compressor.speed_line import stall_index


@pytest.fixture(scope="module")
def fan():
    return Compressor("nasa_two_stage_fan_tp1493")


@pytest.fixture(scope="module")
def stage():
    return Compressor("nasa_stage37")


def changed(compressor, name, **fields):
    machine = compressor.machine
    return Compressor(machine.with_row(replace(machine.row(name), **fields)), compressor.closure)


def test_mass_energy_and_angular_momentum_are_conserved_with_bleed_and_mixing(fan):
    point = changed(fan, "stator1", bleed=0.03).solve(throttle=16.0)
    nodes, stations, edges = point.nodes, point.grid.stations, point.grid.rows["edge"]
    flux = 2 * np.pi * nodes["r"] * nodes["p"] / (287.05 * nodes["t"]) * nodes["vm"] * nodes["normal"] * nodes["open"]
    along = np.hypot(nodes["z"] - nodes["z"][:, :1], nodes["r"] - nodes["r"][:, :1])
    shares = np.where(np.arange(len(stations)) > edges[1], 0.97, 1)
    assert np.trapezoid(flux, along) == approx(point.mass_flow * shares, rel=1e-6)
    moment, work = (nodes["r"] * nodes["vt"]) @ point.weights, nodes["h0"] @ point.weights
    torque = np.diff(moment) * np.isin(np.arange(1, len(stations)), edges[::2])
    assert np.diff(work) == approx(torque * point.rpm * np.pi / 30, abs=1e-5)
    assert np.delete(np.diff(moment), edges - 1) == approx(0, abs=1e-9)
    assert (np.diff(nodes["entropy"] @ point.weights) > -1e-9).all()


def test_the_three_ways_to_fix_a_point_agree(fan):
    point = fan.solve(14400, throttle=16.3)
    assert fan.solve(14400, mass_flow=point.mass_flow).pressure_ratio == approx(point.pressure_ratio, rel=3e-4)
    assert fan.solve(14400, pressure_ratio=point.pressure_ratio).mass_flow == approx(point.mass_flow, rel=3e-4)
    assert point.throttle == approx(16.3, rel=1e-4)


def test_a_choked_speed_line_is_vertical_and_refuses_more_flow(stage):
    points = [stage.solve(pressure_ratio=ratio) for ratio in (1.85, 1.7)]
    assert [point.pressure_ratio for point in points] == approx([1.85, 1.7], rel=1e-4)
    assert points[0].mass_flow == approx(points[1].mass_flow, rel=1e-3) == approx(20.93, rel=0.02)
    assert points[0].choked_rows == ["rotor"] and points[1].excess_entropy[0] > points[0].excess_entropy[0]
    with pytest.raises(NotConverged, match=r"mass flow 22: the nearest is 2\d\.\d+; rotor is choked"):
        stage.solve(mass_flow=22)
    with pytest.raises(NotConverged, match="the speed line peaks"):
        stage.solve(pressure_ratio=2.6)
    with pytest.raises(NotConverged, match="annulus chokes at"):
        stage.solve(throttle=20)
    with pytest.raises(InputError, match="exactly one"):
        stage.solve(throttle=12, mass_flow=20)


def test_refining_the_grid_changes_little_and_needs_no_more_sweeps():
    grids = [(12, (4, 2)), (23, (8, 4)), (45, (16, 8))]
    coarse, medium, fine = (
        Compressor("nasa_stage55", "correlations", streamlines=lines, duct_stations=ducts).solve(throttle=23.3)
        for lines, ducts in grids
    )
    assert (coarse.pressure_ratio - 1, coarse.efficiency) == approx(
        (fine.pressure_ratio - 1, fine.efficiency), rel=4e-3
    )
    assert abs(medium.mass_flow - fine.mass_flow) < abs(coarse.mass_flow - fine.mass_flow)
    assert fine.sweeps < 3 * coarse.sweeps


def test_clearance_and_a_shroud_cost_efficiency_where_they_are(stage):
    plain = stage.solve(throttle=11.2)
    shrouded = changed(stage, "rotor", shroud_span=0.6, shroud_thickness=0.002).solve(throttle=11.2)
    leaky = changed(stage, "rotor", clearance=0.0015).solve(throttle=11.2)
    assert max(shrouded.efficiency, leaky.efficiency) < plain.efficiency - 0.003
    span = plain.elements["span"][0]
    assert span[(shrouded.loss - plain.loss)[0].argmax()] == approx(0.6, abs=0.07)
    assert span[(leaky.loss - plain.loss)[0].argmax()] > 0.85


def test_mixing_flattens_the_exit_temperature(fan):
    points = [Compressor(replace(fan.machine, mixing=rate)).solve(throttle=16.0) for rate in (0.0, 0.004)]
    assert np.ptp(points[1].nodes["h0"][-1]) < 0.8 * np.ptp(points[0].nodes["h0"][-1])


def test_a_stator_schedule_acts_only_at_its_speeds(fan):
    scheduled = changed(fan, "stator1", schedule=((70.0, 8.0), (100.0, 0.0)))
    assert scheduled.solve(throttle=16).pressure_ratio == fan.solve(throttle=16).pressure_ratio
    slow, closed = (each.solve(0.7 * fan.machine.rpm, throttle=15) for each in (fan, scheduled))
    assert closed.elements["metal_out"][1] - slow.elements["metal_out"][1] == approx(8, abs=0.3)
    assert closed.pressure_ratio < slow.pressure_ratio  # swirl with rotation unloads the second rotor


def test_an_inlet_guide_vane_under_turns_and_unloads_the_rotor():
    stage = Compressor("nasa_stage55")
    rotor, stator = stage.machine.rows
    ahead, angle = np.array([0.12, 0.0]), np.full_like(rotor.chord, 15.0)
    angles = {"metal_in": 0 * angle, "transition_angle": angle / 2, "metal_out": angle}
    vane = replace(
        rotor, name="vane", rotor=False, leading=rotor.leading - ahead, trailing=rotor.trailing - ahead, **angles
    )
    point = Compressor(replace(stage.machine, rows=(vane, rotor, stator))).solve(throttle=22.0)
    behind = point.nodes[point.grid.rows["edge"][0], 3:-3]
    assert np.degrees(np.arctan(behind["vt"] / behind["vm"])) == approx(11.5, abs=3)
    assert point.temperature_ratio < stage.solve(throttle=22.0).temperature_ratio


def test_a_speed_line_runs_from_its_stall_limit_to_choke(stage):
    line = SpeedLine(stage, stage.machine.rpm)
    points = line.points(8)
    assert stall_index(line.stall)[0] == approx(1, abs=2e-3) and "rotor" in line.stall_cause
    assert (line.stall.mass_flow, line.choke_flow) == approx((19.6, 20.93), rel=0.04)  # as measured
    assert (np.diff([point.pressure_ratio for point in points]) < 0).all()
    assert line.peak.efficiency >= max(point.efficiency for point in points) - 1e-4
    assert line.stall_margin(line.peak) > 0 > line.stall_margin(stage.solve(throttle=0.97 * line.stall.throttle))


def test_designed_blades_give_their_swirl_when_analysed():
    compressor = Compressor("nasa_stage55")
    machine, designed = design_blades(compressor, 27.0, {"rotor": [14.0, 17.0], "stator": 0.0}, incidence=1.0)
    point = Compressor(machine).solve(mass_flow=27.0)
    swirl = (point.nodes["r"] * point.nodes["vt"])[point.grid.rows["edge"]]
    assert swirl == approx(np.array([np.linspace(14, 17, 12), np.zeros(12)]), abs=0.05)
    assert point.pressure_ratio == approx(designed.pressure_ratio, rel=2e-4)
    e = point.elements
    assert e["beta1"] - e["metal_in"] - e["incidence_ref"] == approx(1, abs=0.1)


def test_the_loss_breakdown_adds_up_and_doubt_grows_away_from_the_data(stage):
    point = stage.solve(throttle=11.2)
    assert loss_breakdown(stage.closure, point).sum(axis=1).to_numpy() == approx(point.loss @ point.weights, abs=3e-4)
    other = Compressor(varied(stage.machine, {"rotor_blades": 28, "stator_blades": 35}))
    moved = other.solve(throttle=11.2)
    assert (other.closure.std(moved.elements.ravel()) > stage.closure.std(point.elements.ravel())).mean() > 0.9
    assert 0.005 < doubt(stage, point).efficiency < 0.04
    assert np.isnan(doubt(Compressor(stage.machine, "correlations"), point)).all()


def test_blade_coordinates_lie_on_their_sections_and_lean_against_rotation():
    machine = load_machine("nasa_stage37")
    for row, shape in zip(machine.rows, blade_rows(machine), strict=True):
        x, y, z = np.moveaxis(shape.sections, -1, 0)
        nose, tail = (0, -1), (59, 60)
        assert np.hypot(x, y)[:, nose].mean(axis=1) == approx(row.leading[:, 1], abs=1e-4)
        assert z[:, tail].mean(axis=1) == approx(row.trailing[:, 0], abs=1e-4)
        wrap = (np.arctan2(y, x)[:, tail].mean(axis=1) - np.arctan2(y, x)[:, nose].mean(axis=1)) * row.radius
        stagger = np.degrees(np.arctan(wrap / np.hypot(*(row.trailing - row.leading).T)))
        assert stagger * (-1 if row.rotor else 1) == approx([each.stagger for each in row.sections], abs=0.3)
