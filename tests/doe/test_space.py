import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.doe import Choice, Continuous, Levels, Space
from turbostudy.expressions import parse_limits

SPACE = Space([Continuous("a", -1, 3), Levels.stepped("b", 0.1, 0.5, 0.1), Choice("c", ["x", "y", "z"])])


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_decoding_then_encoding_snaps_to_the_levels(point):
    unit = np.array([point])
    assert SPACE.holds(SPACE.decode(unit)).all()
    np.testing.assert_allclose(SPACE.encode(SPACE.decode(unit)), SPACE.snap(unit), atol=1e-12)


def test_steps_are_exact_decimals_and_whole_numbers_are_integers():
    assert SPACE.variables[1].values == (0.1, 0.2, 0.3, 0.4, 0.5)
    assert [type(value) for value in Levels.stepped("n", 17.0, 19.0, 1.0).values] == [int] * 3


def test_a_finite_space_lists_its_allowed_untaken_designs():
    space = Space([Levels("a", [1, 2, 4]), Levels("b", [1, 2])], parse_limits("a >= b"))
    found = space.candidates(10, np.random.default_rng(0), {"a": [4], "b": [2]})
    assert sorted(space.keys(found)) == [(1, 1), (2, 1), (2, 2), (4, 1)]
