"""What a function given in code may return, and which of its caller's values it depends on."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from turbostudy import InputError, Study
from turbostudy.studies.evaluators.python_values import values_read
from turbostudy.studies.journal import Journal

RPM, MESH, SETTINGS, RIG, WEIGHTS, VERBOSE = 3000, "coarse", {"gap": 0.1}, SimpleNamespace(p=1), np.ones(2), False


def tip_speed():
    return RPM / 100


def solve(x):
    if VERBOSE:
        print(x)
    return {"y": x * tip_speed() + len(MESH) + SETTINGS["gap"] + RIG.p + WEIGHTS.sum()}


def study(function, **sections):
    return Study(variables={"x": {"levels": [1, 2]}}, evaluator=function, design={"kind": "full_factorial"}, **sections)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RPM", 3500),
        ("MESH", "fine"),
        ("SETTINGS", {"gap": 0.2}),
        ("RIG", SimpleNamespace(p=2)),
        ("WEIGHTS", np.zeros(2)),
        ("tip_speed", solve),
    ],
)
def test_runs_are_not_mixed_after_a_value_has_changed(bench, monkeypatch, name, value):
    bench.run(study(solve))
    monkeypatch.setitem(globals(), "VERBOSE", True)
    assert len(bench.run(study(solve))) == 2
    monkeypatch.setitem(globals(), name, value)
    with pytest.raises(InputError, match=f"a value that it reads has changed .*{name}"):
        bench.run(study(solve))


def test_counters_secrets_and_reasons_to_stop_are_not_recorded():
    calls, counts, most, password = 0, {"runs": 0}, 5, "opensesame"

    def counting(x):
        nonlocal calls
        calls += 1
        counts["runs"] += 1
        if calls > most:
            raise KeyboardInterrupt
        return {"y": x + calls + counts["runs"] + len(password)}

    found = values_read(counting)
    assert list(found) == ["password"]
    assert password not in found["password"]


def test_a_label_is_passed_over_unless_it_tells_of_failure(bench):
    runs = bench.run(study(lambda x: {"y": x, "mesh": "fine", "note": ["", "no errors", "diverged"][x]}))
    assert runs["cause"].tolist() == ["", "note is 'diverged'"]
    assert "mesh" not in runs


@pytest.mark.parametrize(("responses", "second"), [({}, "failed"), ({"converged": {}}, "ok")])
def test_a_flag_fails_its_run_unless_the_study_names_it(bench, responses, second):
    runs = bench.run(study(lambda x: {"y": x, "converged": x == 1}, responses=responses))
    assert runs["status"].tolist() == ["ok", second]
    assert len(Journal.read(bench.out).having(second)) == 1 + (second == "ok")


def test_what_a_function_changes_itself_does_not_stop_it_resuming(bench):
    model, scratch, start = SimpleNamespace(last=0.0), np.zeros(1), time.time()
    model.solve = lambda x: setattr(model, "last", x)

    def stateful(x):
        model.solve(x)
        np.multiply(x, 2.0, out=scratch)
        return {"y": model.last + scratch[0], "seconds": time.time() - start}

    bench.run(study(stateful))
    start += 1
    assert bench.run(study(stateful))["y"].tolist() == [3, 6]


def test_a_pressure_ratio_named_pi_is_never_taken_for_the_number(bench):
    def compressor(x):
        return {"pi": 1.5 * x}

    derived = {"rise": {"expression": "pi - 1"}, "each": {"expression": "`pi` / x"}}
    runs = bench.run(study(compressor, responses=derived))
    assert runs[["rise", "each"]].to_numpy().tolist() == [[0.5, 1.5], [2, 1.5]]
    with pytest.raises(InputError, match="pi is also a column"):
        bench.run(study(compressor, responses={"each": {"expression": "pi / x"}}))
