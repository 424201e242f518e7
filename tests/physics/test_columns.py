import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from turbostudy.errors import InputError
from turbostudy.physics.cascade import Cascade, TabulatedSection, TurbineSection
from turbostudy.physics.cascade.measured import learn
from turbostudy.physics.columns import required
from turbostudy.physics.torque_converter import Converter, MeasuredCurve, calibrate
from turbostudy.tables import read_table

CURVE = "speed_ratio,torque_ratio,k_factor\n0,1.9,150\n0.4,1.5,160\n0.8,1.05,200\n"
OUTLINE = "x,y\n" + "".join(f"{point.real:.4f},{point.imag:.4f}\n" for point in TurbineSection().outline(25))
TESTS = "inlet_angle,exit_angle,loss\n" + "".join(f"{38 + n},{22 + n / 8},{0.02 + n**2 / 1e4}\n" for n in range(12))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    file = tmp_path_factory.mktemp("tables") / "étude 1.csv"

    def save(text):
        file.write_text(text, encoding="utf-8")
        return file

    return save


@given(
    metres=st.lists(st.floats(1e-4, 10), min_size=2, max_size=5),
    unit=st.sampled_from([("m", 1), ("cm", 100), ("mm", 1000), ("in", 1 / 0.0254), ("ft", 1 / 0.3048)]),
    header=st.sampled_from(["chord_{},n", "Chord [{}],n", "chord ({}),n", "chord,n\n{},-"]),
)
def test_a_length_comes_back_in_metres_however_its_unit_is_stated(saved, metres, unit, header):
    rows = "".join(f"\n{value * unit[1]!r},1.5" for value in metres)
    assert required(read_table(saved(header.format(unit[0]) + rows)), "chord_m") == approx(metres)


def test_a_remark_in_brackets_is_not_taken_for_a_unit(saved):
    table = read_table(saved("mdot_kg_s (corrected),pr (total),eta_ad (%)\n20,1.5,85\n"))
    assert [required(table, name)[0] for name in ("mdot_kg_s", "pr", "eta_ad")] == [20, 1.5, 0.85]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (CURVE, lambda file: calibrate(Converter(), MeasuredCurve.read(file)).torque_ratio_error),
        (OUTLINE, lambda file: TabulatedSection.read(file, "turbine", 1.5).metal_in),
        (TESTS, lambda file: learn(Cascade("dca"), file, {})[0].responses({})["loss"]),
    ],
    ids=["curve", "outline", "cascade tests"],
)
@given(data=st.data())
def test_any_cell_gives_a_result_or_a_message_that_names_the_file(saved, text, read, data):
    rows = [line.split(",") for line in text.splitlines()]
    row = data.draw(st.sampled_from(rows))
    row[data.draw(st.integers(0, len(row) - 1))] = data.draw(st.text(max_size=6) | st.floats().map(repr))
    try:
        assert np.isfinite(read(saved("\n".join(map(",".join, rows)))))
    except InputError as error:
        assert "étude 1.csv" in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(exit_angle=-t["exit_angle"]), "signed so that camber is positive"),
        (lambda t: np.radians(t), "seem to be in radians"),
        (lambda t: t.assign(loss=100 * t["loss"]), "row 2, column 'loss'"),
    ],
)
def test_cascade_tests_in_another_convention_are_refused(saved, change, message):
    with pytest.raises(InputError, match=message):
        learn(Cascade("dca"), saved(change(pd.read_csv(saved(TESTS))).to_csv(index=False)), {})


def test_a_few_cascade_tests_beyond_the_models_range_are_left_out_and_counted(saved):
    assert "by 12 of the 13 points" in learn(Cascade("dca"), saved(TESTS + "84,30,0.2\n"), {})[1]


def test_a_converters_curve_is_read_in_the_units_that_it_states(saved):
    curve = MeasuredCurve.read(saved("speed_ratio (%),torque_ratio,k_factor [rpm/sqrt lb-ft]\n40,1.5,116.44\n50,,\n"))
    assert (*curve.speed_ratio, *curve.k_factor) == approx((0.4, 100), rel=1e-4)
    with pytest.raises(InputError, match=r"row 3: .* that is the efficiency"):
        MeasuredCurve.read(saved("speed_ratio,torque_ratio\n0,1.9\n0.8,1.9\n"))


def test_a_k_factor_is_read_in_any_spelling_and_unit(saved):
    for header, value in {"K-factor [rpm/√(N m)]": 150, "k_factor (rad/s/√Nm)": 5 * np.pi}.items():
        curve = MeasuredCurve.read(saved(f"speed_ratio,torque_ratio,{header}\n0,1.9,{value}\n"))
        assert curve.k_factor.item() == pytest.approx(150)
