from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.units import ALIASES, convert

NAMES = st.sampled_from([*ALIASES, "m", "Pa", "K", "rad/s", "%", "kg s^-1", "delta_degC", "dB"])
TEXTS = NAMES | st.text(max_size=6) | st.lists(NAMES | st.sampled_from("*/^()-29 ,."), max_size=5).map("".join)


@pytest.mark.parametrize(
    ("value", "source", "target", "right"),
    [
        (60, "rpm", "Hz", 1),
        (60, "1/min", "rev/s", 1),
        (2, "kNm", "N-m", 2000),
        (3600, "m3/h", "m^3/s", 1),
        (1, "cfm", "l/s", 0.4719474),
        (10, "mil", "mm", 0.254),
        (1, "mmH2O", "Pa", 9.80665),
        (20, "C", "K", 293.15),
        (85, "%", "-", 0.85),
    ],
)
def test_engineers_spellings_convert(value, source, target, right):
    assert convert(value, source, target) == pytest.approx(right)


@pytest.mark.parametrize(("source", "target"), [("1,5 mm", "mm"), ("deg", "-"), ("psig", "Pa"), ("1/s", "rpm")])
def test_what_could_be_misread_is_refused(source, target):
    with pytest.raises(InputError, match=source):
        convert(1.0, source, target)


@given(TEXTS, TEXTS)
@example("m^9^9^9^9", "m")
@example("C", "delta_degC")
def test_any_two_texts_convert_there_and_back_or_are_refused(source, target):
    with suppress(InputError):
        assert convert(convert(2.5, source, target), target, source) == pytest.approx(2.5)
