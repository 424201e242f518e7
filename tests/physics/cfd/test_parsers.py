"""Each format is written afresh from any numbers and read back, and then damaged."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.physics.cfd import History, read_export
from turbostudy.physics.cfd.json_values import read_json

# The header and a row, whose column `y` holds the numbers.
FORMATS = {
    "fluent": ('"r"\n"Iteration" "a etc.."\n("Iteration" "a" "y")', "{i} 0.5 {y!r}"),
    "openfoam": ("# Flux\n# Time \ta y", "{i}\t0.5 {y!r}"),
    "nested": ("# Forces\n# Time forces(pressure viscous)", "{i}\t((0 {y!r} 0) (0 0 0))"),
    "starccm": ('"Iteration","a Monitor: a Monitor","y Monitor: y Monitor (N-m)"', "{i},0.5,{y!r}"),
    "starccm, reordered": ('"y Monitor: y Monitor (N-m)","Zeit","a Monitor: a Monitor"', "{y!r},{i},0.5"),
    "cfx": ('"ACCUMULATED TIMESTEP","USER POINT,a","USER POINT,y"', "{i},0.5,{y!r}"),
    "su2": ('"Inner_Iter",   "a"   ,   "y"   ', "   {i},   0.5,   {y!r}"),
    "su2, saved again": ('Inner_Iter,"   ""a""   ","   ""y""   "', "{i},0.5,{y!r}"),
    "dakota": ("%eval_id interface a y", "{i} NO_ID 0.5 {y!r}"),
    "workbench": ("# \n# ,P1 - a [mm],P2 - y [N]\nName,P1,P2", "DP {i},0.5,{y!r}"),
    "workbench, saved again": ('"# ","P1 - a [mm]","P2 - y [N]"\n"Name","P1","P2"', '"DP {i}",0.5,{y!r}'),
}
NUMBERS = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=4)
SIGNS = st.sampled_from(["", "\n", "(", ")", '"', "#", "%", ",", ";", " ", "nan", "\n# Time\n", '\n("'])
SLIPS = SIGNS | st.text(max_size=3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("exports") / "export.dat"


def written(kind, values):
    header, row = FORMATS[kind]
    return "\n".join([header, *(row.format(i=i, y=y) for i, y in enumerate(values, 1)), ""])


@pytest.mark.parametrize("kind", FORMATS)
@given(NUMBERS, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_numbers_come_back_exactly(path, kind, values, newline, encoding):
    path.write_text(written(kind, values), encoding, newline=newline)
    export, name = read_export(path), "force_total_y" if kind == "nested" else "y"
    assert (export[name].values if isinstance(export, History) else export.numbers(name)).tolist() == values


@pytest.mark.parametrize("kind", FORMATS)
@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 40), SLIPS), min_size=1, max_size=3))
def test_any_damage_gives_an_export_or_an_input_error(path, kind, edits):
    text = written(kind, [1.5, 2.5, 3.5])
    for start, length, slip in edits:
        text = text[:start] + slip + text[start + length :]
    path.write_text(text, "utf-8")
    with suppress(InputError):
        export = read_export(path)
        for monitor in export.monitors.values() if isinstance(export, History) else ():
            assert len(monitor.values) == len(monitor.steps) > 0


@given(NUMBERS, st.text() | st.just("9" * 5000))
def test_json_comes_back_by_its_paths_or_is_refused(path, values, text):
    path.write_text(json.dumps({"a": {"b": values}}))
    assert read_json(path) == {f"a.b.{index}": value for index, value in enumerate(values)}
    path.write_text(text, "utf-8")
    with suppress(InputError):
        assert all(isinstance(key, str) for key in read_json(path))


def test_decimal_commas_in_a_report_file_are_not_taken_for_divergence(path):
    path.write_text(written("fluent", [1.5, 2.5]).replace(".5", ",5"))
    with pytest.raises(InputError, match="line 4: '0,5' is not a number"):
        read_export(path)
