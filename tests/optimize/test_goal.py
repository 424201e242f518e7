import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.optimize import Goal, hypervolume


def test_hypervolume_of_one_point_when_maximizing():
    goal = Goal(maximize=list("abc"))
    assert hypervolume(goal.costs(pd.DataFrame([{"a": 2, "b": 3, "c": 4}])), np.zeros(3)) == 24


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=12, unique_by=lambda row: row[:2]))
def test_the_front_is_the_feasible_runs_that_none_beats(rows):
    allowed = [row for row in rows if row[2] >= 2]
    expected = {row for row in allowed if not any(o != row and o[0] >= row[0] and o[1] <= row[1] for o in allowed)}
    front = Goal.parse(["a"], ["b"], ["c >= 2"]).front(pd.DataFrame(rows, columns=list("abc")))
    assert {rows[position] for position in front} == expected


def test_a_failed_run_is_never_best():
    assert Goal(minimize=["a"]).recommended(pd.DataFrame({"a": [np.nan, 2.0, 1.0]})) == 2


def test_the_recommendation_is_no_worse_than_the_baseline_if_it_can_be():
    runs, goal = pd.DataFrame({"a": [0, 0.4, 1], "b": [1, 0.4, 0]}), Goal(minimize=["a", "b"])
    assert goal.recommended(runs) == 1
    assert goal.recommended(runs, np.array([0.2, 2])) == 0


def test_progress_rises_to_the_final_hypervolume():
    runs = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    values = [value for _, value in Goal(["a"], ["b"]).progress(runs)]
    assert values == sorted(values)
    assert values[-1] == 1
