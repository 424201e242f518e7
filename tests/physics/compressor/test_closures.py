from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from turbostudy.errors import InputError
from turbostudy.physics.compressor import Compressor, load_closure, load_machine, save_closure, varied
from turbostudy.physics.compressor.element_tables import machine_elements, read_elements
from turbostudy.physics.compressor.measurements import Score, choke_points, compare, measured_points
from turbostudy.physics.compressor.training import Calibration, SpeedLines, TrainingData, train_corrected
from turbostudy.physics.compressor.validation import related_families, shipped_data


def rms(errors):
    return np.sqrt(np.mean(errors**2, axis=0))


def test_a_flat_table_and_a_machines_folder_give_the_same_elements(shared_data):
    path = shared_data / "compressors" / "blade_elements.csv"
    table, flat = pd.read_csv(path).query("stage == 55"), read_elements(path)
    flat, own = flat.subset(flat.family == "55"), machine_elements(load_machine("nasa_stage55"))
    assert own.elements["mvdr"] == approx(table["mvdr"].to_numpy(), rel=0.02)
    assert own.elements["reynolds"] == approx(table["reynolds"].to_numpy(), rel=0.01)
    assert own.elements["diffusion"] == approx(table["diffusion_factor"].to_numpy(), abs=0.01)
    closure = replace(load_closure(), residuals=None)
    assert (rms(closure.predict(flat.elements) - closure.predict(own.elements)) < [0.4, 0.004]).all()


def test_refitted_constants_beat_the_published_ones_on_a_family_that_they_never_saw():
    data = shipped_data().elements
    held = data.family == "Stages 37 and 38"
    fitted = train_corrected(TrainingData(data.subset(~held)))
    ours, frozen = (
        rms(each.predict(data.elements[held]) - data.measured[held]) for each in (fitted, load_closure("correlations"))
    )
    assert (ours < 0.9 * frozen).all() and "Stages 37 and 38" not in fitted.trained_on


def test_residuals_fade_on_a_machine_unlike_the_data():
    closure = load_closure()
    near, far = (
        Compressor(name).solve(throttle=throttle).elements[0]
        for name, throttle in (("nasa_stage35", 12), ("pw_two_stage_fan_cr120859", 36))
    )
    assert closure.residuals.familiarity(near).min() > 0.5
    assert (abs(closure.residuals.mean(far)).max(axis=0) < [0.1, 0.002]).all()


@pytest.mark.parametrize("name", ["corrected", "svr", "gpr"])
def test_shipped_closures_reproduce_a_stage_that_they_learned_and_survive_saving(name, tmp_path):
    save_closure(load_closure(name), tmp_path / "saved")
    compressor = Compressor("nasa_stage55", tmp_path / "saved")
    points = measured_points(compressor.machine)
    score, frozen = (
        Score.of([compare(each, points)]) for each in (compressor, Compressor("nasa_stage55", "correlations"))
    )
    assert score.unsolved == 0 and score.pressure_rise_rms_pct < 0.5 * frozen.pressure_rise_rms_pct
    assert score.efficiency_rms_points < 0.7 * frozen.efficiency_rms_points


@pytest.mark.parametrize(("text", "message"), [("[]", "not a compressor closure"), ('{"version": 9}', "newer")])
def test_other_files_are_refused_as_closures(tmp_path, text, message):
    (tmp_path / "file.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_closure(tmp_path / "file.json")


def test_calibration_recovers_a_simulated_machine_at_a_speed_that_it_was_not_given():
    compressor = Compressor("nasa_stage55")
    start = compressor.closure
    moved = {
        "rotor_offset": start.constants["rotor_offset"] + 1.2,
        "stator_base": start.constants["stator_base"] + 0.01,
    }
    truth = compressor.with_closure(replace(start, constants=start.constants | moved))
    names = ("rpm", "mass_flow", "pressure_ratio", "efficiency", "throttle")
    points = [truth.solve(8020, throttle=throttle) for throttle in (21, 23, 25, 27)]
    table = pd.DataFrame([{name: getattr(point, name) for name in names} for point in points]).assign(
        speed_line_pct=100
    )
    fitted = compressor.with_closure(Calibration(SpeedLines(compressor, table), start).fit())
    wanted, before, after = (each.solve(6400, throttle=20).pressure_ratio for each in (truth, compressor, fitted))
    assert abs(after - wanted) < 0.4 * abs(before - wanted)


def test_siblings_are_recognised_by_their_blades_not_their_names():
    nameless = replace(load_machine("nasa_stage38"), family="", title="X")
    assert related_families(nameless) == {"Stages 37 and 38"}
    assert related_families(varied(nameless, {"rotor_blades": 60})) == set()


def test_six_of_the_measured_speed_lines_are_choked():
    choked = {
        (each.compressor.machine.title[-3:], speed)
        for each in shipped_data().lines
        for speed in each.points["speed_line_pct"][choke_points(each.points)]
    }
    assert choked == {(" 35", 100), (" 36", 100), (" 37", 100), (" 37", 90), (" 38", 100), ("93)", 100)}


def test_unsolved_points_score_the_caps():
    compressor = Compressor("nasa_stage35")
    points = measured_points(compressor.machine)[:2].assign(throttle=[40.0, 30.0])
    assert Score.of([compare(compressor, points)]) == Score(2, 2, 0, 25.0, 10.0, 10.0)
