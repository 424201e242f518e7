import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from turbostudy.errors import InputError
from turbostudy.physics.compressor import Compressor, checked, load_machine
from turbostudy.physics.compressor.machine_file import SHIPPED, shipped_machines
from turbostudy.physics.compressor.measurements import measured_points


@pytest.fixture
def folder(tmp_path):
    """Stage 35's tables, with no machine file."""
    return shutil.copytree(SHIPPED / "nasa_stage35", tmp_path / "my stage", ignore=shutil.ignore_patterns("*.toml"))


def edit(file, change):
    change(pd.read_csv(file)).to_csv(file, index=False)


def ratio(machine):
    return Compressor(machine).solve(throttle=12.0).pressure_ratio


@pytest.mark.parametrize("name", shipped_machines()[:-1])
def test_sections_reproduce_the_stagger_and_solidity_that_nasa_tabulates(name):
    machine = load_machine(name)
    for row in machine.rows:
        table = pd.read_csv(machine.tables[f"geometry of {row.name}"])[::-1]
        assert [each.stagger for each in row.sections] == approx(table["stagger_deg"].to_numpy(), abs=1.2)
        assert row.solidity == approx(table["solidity"].to_numpy(), rel=5e-3)


def test_throats_leave_about_the_choke_margin_that_nasa_designed():
    compressor = Compressor("nasa_two_stage_fan_tp1493")
    point = compressor.solve(mass_flow=33.248)
    for row, elements in zip(compressor.machine.rows, point.elements, strict=True):
        table = pd.read_csv(compressor.machine.tables[f"geometry of {row.name}"]).set_index("span_pct_from_tip")
        margin = np.interp(0.5, elements["span"], 1 / elements["choke"] - 1)
        assert margin == approx(table.loc[50, "choke_margin"], abs=0.02, rel=0.3)


def test_a_folder_alone_loads_whatever_its_order_and_optional_columns(folder):
    expected = ratio("nasa_stage35")
    edit(folder / "geometry_rotor.csv", lambda table: table.sample(frac=1, random_state=0).assign(choke_margin=None))
    edit(folder / "design_point.csv", lambda table: table[["rpm"]])
    assert ratio(folder) == approx(expected)
    edit(folder / "geometry_stator.csv", lambda table: table.iloc[1:-1:2].drop(columns=["z_transition_m", "t_le_m"]))
    edit(folder / "geometry_rotor.csv", lambda table: table.assign(metal_transition_deg=None))
    assert ratio(folder) == approx(expected, rel=0.01)


def test_clearance_and_damper_come_from_the_design_point_unless_the_file_gives_them(folder):
    extras = {"tip_clearance_m": 0.0005, "damper_span_pct_from_tip": 42, "damper_thickness_m": 0.002}
    edit(folder / "design_point.csv", lambda table: table.assign(**extras))
    rotor, stator = load_machine(folder).rows
    assert (rotor.clearance, rotor.shroud_span, rotor.shroud_thickness) == approx((0.0005, 0.58, 0.002))
    assert stator.clearance == stator.shroud_thickness == 0
    (folder / "machine.toml").write_text("[rows.rotor]\nclearance = 0.0002\n")
    assert load_machine(folder / "machine.toml").rows[0].clearance == 0.0002


def test_a_missing_temperature_ratio_is_derived_and_incomplete_readings_are_left_out(folder):
    whole = measured_points(load_machine(folder))
    edit(
        folder / "measured_speedlines.csv",
        lambda table: table.assign(stage_tr=None, stage_pr=table["stage_pr"].mask(table.index == 0)),
    )
    assert measured_points(load_machine(folder))["throttle"].to_numpy() == approx(whole["throttle"][1:], rel=1e-3)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("machine.toml", "[rows.rotr]\nbleed = 0.1", "did you mean 'rotor'"),
        ("machine.toml", "[rows.rotor]\nclearance = 0.4", "give it in metres"),
        ("machine.toml", "[rows.rotor]\nsetting = 3", "only a stator"),
        ("machine.toml", "rmp = 3", "did you mean 'rpm'"),
        ("geometry_rotor.csv", lambda t: t.assign(chord_m=-t["chord_m"]), "row 2, column 'chord_m'.*above 0"),
        ("geometry_rotor.csv", lambda t: t.assign(chord_m=1000 * t["chord_m"]), "row 2, column 'chord_m'"),
        ("geometry_rotor.csv", lambda t: pd.concat([t, t[:1]]), "rows 2 and 13: the sections meet"),
        ("geometry_rotor.csv", lambda t: t.assign(n_blades=np.arange(11)), "one whole number"),
        ("geometry_rotor.csv", lambda t: t.assign(n_blades=900), "rotor: neighbouring blades overlap"),
        ("geometry_stator.csv", lambda t: t.assign(z_le_m=t["z_le_m"] - 0.008), "is not behind the trailing edge"),
    ],
)
def test_mistakes_are_named(folder, file, change, message):
    if isinstance(change, str):
        (folder / file).write_text(change)
    else:
        edit(folder / file, change)
    with pytest.raises(InputError, match=message):
        checked(load_machine(folder))


def test_a_rotor_alone_is_predicted_from_a_table_of_another_layout(shared_data):
    machine = load_machine(shared_data / "compressors" / "nasa_rotor37_isolated")
    measured = measured_points(machine).iloc[4]
    point = Compressor(machine).solve(throttle=measured["throttle"])
    assert (point.mass_flow, point.pressure_ratio) == approx(
        (measured["mass_flow"], measured["pressure_ratio"]), rel=0.05
    )
