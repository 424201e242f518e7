import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from turbostudy.errors import InputError
from turbostudy.physics.compressor import Compressor, checked, load_machine
from turbostudy.physics.compressor.element_tables import machine_elements
from turbostudy.physics.compressor.machine_file import SHIPPED, shipped_machines
from turbostudy.physics.compressor.measurements import measured_points
from turbostudy.physics.compressor.plausibility import loose_ends
from turbostudy.spreadsheets import write_table


@pytest.fixture
def folder(tmp_path):
    """Stage 35's tables, with no machine file."""
    return shutil.copytree(SHIPPED / "nasa_stage35", tmp_path / "my stage", ignore=shutil.ignore_patterns("*.toml"))


def edit(file, change):
    change(pd.read_csv(file)).to_csv(file, index=False)


def scaled(factor, ending):
    return lambda table: table.assign(**{name: factor * table[name] for name in table if name.endswith(ending)})


def exchanged(one, other):
    return lambda table: table.rename(columns={one: other, other: one})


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
        ("machine.toml", "rpm = 171887", "outside 5 to 750"),
        ("machine.toml", "rpm = 1800", "speed_line_pct is 100; correct one|must be a number above 36"),
        ("machine.toml", 'hub = "annulus_casing.csv"\ncasing = "annulus_hub.csv"', "not exchanged"),
        ("Machine.TOML", "rmp = 3", "did you mean 'rpm'"),
        ("annulus_casing.csv", scaled(2, "r_m"), "the casing's radius is 0.50"),
        ("geometry_rotor.csv", lambda t: t[:1], "has 1 sections"),
        ("geometry_rotor.csv", scaled(-1, "_deg"), "positive against rotation"),
        ("geometry_rotor.csv", exchanged("metal_in_deg", "metal_out_deg"), "positive and the larger"),
        ("geometry_rotor.csv", scaled(np.pi / 180, "_deg"), "seem to be in radians"),
        ("geometry_rotor.csv", scaled(-1, "stagger_deg"), "far outside the two metal angles"),
        ("geometry_rotor.csv", scaled(2.54, "chord_m"), "times what the edges and the metal angles imply"),
        ("geometry_rotor.csv", scaled(1000, "t_le_m"), "column 't_le_m'"),
        ("geometry_rotor.csv", exchanged("chord_m", "chord"), "states no unit"),
        ("geometry_rotor.csv", exchanged("chord_m", "chord_m [in]"), "is in m by its name, but is marked 'in'"),
        ("geometry_stator.csv", scaled(-1, "_deg"), "positive with rotation"),
        ("geometry_stator.csv", scaled(39.37, "_m"), "do not follow on from those of rotor"),
        ("measured_speedlines.csv", scaled(2.2, "mdot_kg_s"), "'mdot_kg_s'.*or the unit in its header"),
        ("measured_speedlines.csv", scaled(100, "eta_ad"), "'stage_eta_ad'.*below 1.2"),
        ("measured_speedlines.csv", scaled(0.01, "_pct"), "'speed_line_pct'.*above 2"),
        ("measured_blade_elements_rotor.csv", scaled(-1, "beta_in_deg"), "signed as its metal angles are"),
        ("measured_blade_elements_rotor.csv", scaled(0.01, "from_tip"), "not as a fraction"),
        ("measured_blade_elements_stator.csv", scaled(0.1, "mach_in"), "check their units"),
        ("geometry_stator.csv", lambda t: t.assign(z_le_m=t["z_le_m"] - 0.008), "is not behind the trailing edge"),
    ],
)
def test_mistakes_are_named(folder, file, change, message):
    if isinstance(change, str):
        (folder / file).write_text(change)
    else:
        edit(folder / file, change)
    with pytest.raises(InputError, match=message):
        read_all(folder)


def read_all(folder):
    machine = load_machine(folder)
    checked(machine, "correlations")
    return machine, measured_points(machine), machine_elements(machine)


@pytest.mark.parametrize(
    ("suffix", "units"),
    [
        (".csv", {"_m": ("_mm", 1000), "_deg": ("_rad", np.pi / 180), "eta_ad": ("eta_ad (%)", 100)}),
        (".XLSX", {"_m": (" [in]", 1 / 0.0254), "_kg_s": ("_lb_s", 1 / 0.45359237), "_m_s": (" (ft/s)", 1 / 0.3048)}),
    ],
)
def test_tables_in_other_units_and_formats_give_the_same_machine(folder, suffix, units):
    machine, points, elements = read_all(folder)
    for file in list(folder.glob("*.csv")):
        table = pd.read_csv(file)
        file.unlink()
        for old, (new, factor) in units.items():
            names = {name: name.removesuffix(old) + new for name in table if name.endswith(old)}
            table = scaled(factor, old)(table).rename(columns=names)
        write_table(file.with_name(file.stem.capitalize() + suffix), table)
    (folder / "machine.toml").write_text('[rows.rotor]\nsection = "MCA"\nclearance = "0.016 in"')
    other, other_points, other_elements = read_all(folder)
    assert other.rows[0].clearance == approx(0.0004064) and other.hub == approx(machine.hub)
    for field in ("leading", "metal_out", "chord", "leading_edge", "transition_angle", "transition_position"):
        assert getattr(other.rows[1], field) == approx(getattr(machine.rows[1], field))
    pd.testing.assert_frame_equal(other_points, points)
    assert other_elements.elements["mach2"] == approx(elements.elements["mach2"])


def test_without_an_rpm_full_speed_comes_from_the_test_if_that_says_which_line_it_is(folder):
    (folder / "design_point.csv").unlink()
    assert load_machine(folder).rpm == approx(17188.7, rel=0.005)
    edit(folder / "measured_speedlines.csv", lambda table: table.drop(columns="speed_line_pct"))
    with pytest.raises(InputError, match="the speed at 100 % is not given"):
        load_machine(folder)


def test_walls_that_miss_the_blades_are_named(folder):
    assert [loose_ends(load_machine(name)) for name in shipped_machines()[:4]] == [[]] * 4
    edit(folder / "annulus_hub.csv", lambda table: table.assign(z_m=table["z_m"] + 0.1))
    assert loose_ends(load_machine(folder))[0].startswith("rotor at the hub")


@given(data=st.data())
def test_any_cell_in_any_table_gives_a_machine_or_a_message(tmp_path_factory, data):
    folder = shutil.copytree(SHIPPED / "nasa_stage55", tmp_path_factory.mktemp("machine"), dirs_exist_ok=True)
    file = data.draw(st.sampled_from(sorted(folder.iterdir())))
    cells = re.split(r"([,=\n])", file.read_text())
    cells[2 * data.draw(st.integers(0, len(cells) // 2))] = data.draw(st.text(max_size=6) | st.floats().map(repr))
    file.write_text("".join(cells), encoding="utf-8")
    try:
        machine, points, elements = read_all(folder)
    except InputError as error:
        assert str(error).startswith((str(folder), "NASA", folder.name))
    else:
        assert np.isfinite(points["throttle"]).all() and np.isfinite(elements.measured).all()
        assert all((np.diff(row.radius) > 0).all() and (row.chord > 0).all() for row in machine.rows)


def test_a_rotor_alone_is_predicted_from_a_table_of_another_layout(shared_data):
    machine = load_machine(shared_data / "compressors" / "nasa_rotor37_isolated")
    measured = measured_points(machine).iloc[4]
    point = Compressor(machine).solve(throttle=measured["throttle"])
    assert (point.mass_flow, point.pressure_ratio) == approx(
        (measured["mass_flow"], measured["pressure_ratio"]), rel=0.05
    )


def test_no_table_or_column_is_passed_over_for_its_spelling(folder):
    clean = ratio(load_machine(folder))
    stator = pd.read_csv(folder / "geometry_stator.csv")
    stator.to_csv(folder / "Geometry Stator.txt", sep="\t", index=False)
    with pytest.raises(InputError, match=r"both Geometry Stator\.txt and geometry_stator\.csv"):
        load_machine(folder)
    (folder / "geometry_stator.csv").unlink()
    assert ratio(load_machine(folder)) == approx(clean)
    shutil.copy(folder / "measured_speedlines.csv", folder / "measured speed lines 70.csv")
    with pytest.raises(InputError, match="join them in one table"):
        load_machine(folder)
    edit(folder / "geometry_rotor.csv", lambda table: table.rename(columns={"stagger_deg": "Stagger angle (deg)"}))
    with pytest.raises(InputError, match="is the stagger_deg, head it so"):
        load_machine(folder)
