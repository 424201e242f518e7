import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.expressions import Expression, parse_limits
from turbostudy.units import convert

X = np.array([1.0, 2.0, 3.0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x*x - 2**-1", X**2 - 0.5),
        ("max(x, cruise.flow, 1.5)", [2, 2, 3]),
        ("mean(x, 3)", [2, 2.5, 3]),
        ("1 < x <= 2 or not kind == 'a'", [False, True, True]),
        ("x if kind == 'a' else 0", [1, 2, 0]),
        ("`p out [Pa]` / pi", X / np.pi),
    ],
)
def test_formulas_work_on_whole_columns(text, expected):
    columns = {"x": X, "cruise.flow": 2.0, "kind": np.array(["a", "a", "b"], dtype=object), "p out [Pa]": X}
    np.testing.assert_allclose(Expression(text)(columns), expected)


@pytest.mark.parametrize("text", ["3^2", "a=1", "open('f')", "x[0]", "lambda: 1", "1,5", "", "x in y"])
def test_what_is_not_a_formula_is_refused(text):
    with pytest.raises(InputError):
        Expression(text)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [*"xy 01.+-*/()<>,`%'", "==", "<=", "+-", " and ", "not ", "max(", "std(", "None", "1j", "9" * 400]
        )
    ).map("".join)
)
def test_any_text_gives_limits_or_a_clear_error(text):
    try:
        limits = parse_limits(text)
        assert all(
            limit.shortfall(limit.quantity(dict.fromkeys(limit.quantity.names, X))).ndim <= 1 for limit in limits
        )
    except InputError as error:
        assert text in str(error)


@pytest.mark.parametrize(
    ("text", "shortfalls"),
    [
        ("x >= 2", [1, 0, 0]),
        ("x² ≥ 2 × 2", [3, 0, 0]),
        ("2.5 > x", [0, 0, 0.5]),
        ("1.5 <= x <= 2", [0.5, 0, 1]),
        ("x == 2 +- 0.25", [0.75, 0, 0.75]),
        ("x == 2 ± 10%", [40, 0, 40]),
        ("x != 2", [0, 1, 0]),
    ],
)
def test_limits_give_their_shortfall(text, shortfalls):
    found = sum(limit.shortfall(limit.quantity({"x": X})) for limit in parse_limits(text))
    np.testing.assert_allclose(found, shortfalls, atol=1e-9)


@pytest.mark.parametrize("text", ["x > 1j", "x > None", "x > ...", "x > b'1'", "x > " + "9" * 400, "-" * 900 + "x > 1"])
def test_what_python_takes_but_is_no_number_is_refused(text):
    with pytest.raises(InputError):
        parse_limits(text)


def test_a_strict_limit_excludes_its_bound():
    (limit,) = parse_limits("x > 2")
    assert limit.shortfall(limit.quantity({"x": 2.0})) > 0


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [("1/min", "rpm", 1), ("Hz", "RPM", 60), ("Nm", "N*mm", 1000), ("rad", "deg", 180 / np.pi), ("in", "mm", 25.4)],
)
def test_engineers_units_convert(source, target, factor):
    assert convert(1.0, source, target) == pytest.approx(factor)


@pytest.mark.parametrize(("source", "target"), [("mm", "deg"), ("deg", ""), ("furlongz", "mm"), ("1,5 mm", "mm")])
def test_wrong_units_are_refused(source, target):
    with pytest.raises(InputError):
        convert(1.0, source, target)
