import json
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.studies.journal import Journal, locked
from turbostudy.studies.outcome import Outcome, Task


@contextmanager
def writing(folder):
    with locked(folder), (journal := Journal.read(folder)).opened():
        yield journal


@pytest.fixture
def folder(tmp_path):
    with writing(tmp_path) as journal:
        journal.append({"type": "plan", "stage": "design", "names": ["x"], "new": [1, 2], "values": [[0.1], [0.2]]})
        journal.append(*(Outcome.of({"y": run / 3}).record(Task(run, "", {})) for run in (1, 2)))
    return tmp_path


def test_a_cut_anywhere_loses_only_the_cut_record(folder):
    path = folder / "journal.jsonl"
    content = path.read_bytes()
    for size in range(0, len(content), 7):
        path.write_bytes(content[:size])
        with writing(folder) as journal:
            assert len(journal.having("ok")) == max(content[:size].count(b"\n") - 2, 0)
        assert content.startswith(path.read_bytes())


def test_damage_in_the_middle_is_refused_and_left_alone(folder):
    path = folder / "journal.jsonl"
    path.write_bytes(damaged := path.read_bytes().replace(b'"plan"', b"plan"))
    with pytest.raises(InputError, match="line 2: is damaged"), writing(folder):
        pass
    assert path.read_bytes() == damaged


def test_a_second_writer_is_refused_but_a_reader_is_not(folder):
    with writing(folder):
        with pytest.raises(InputError, match="another turbostudy"), writing(folder):
            pass
        assert Journal.read(folder).runs[2].outcomes[""].values == {"y": 2 / 3}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"type": "journal", "version": 99}\n')
    with pytest.raises(InputError, match="upgrade"):
        Journal.read(tmp_path)


@pytest.mark.parametrize("returned", [None, 0.9, {}, {"y": float("nan")}, {"y": "high"}, {"y": [1, 2]}])
def test_anything_but_a_dict_of_finite_numbers_is_a_failure_with_a_cause(returned):
    outcome = Outcome.of(returned)
    assert outcome.status == "failed"
    assert outcome.cause


PLAN = {"type": "plan", "stage": "design", "names": ["x"], "new": [1], "values": [[0.1]]}
KEYS = ["run", "runs", "point", "status", "values", "cause", "seconds", "new", "names", "stage", "points", "version"]
JSON = st.recursive(
    st.sampled_from([None, 1, "", "ok", True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=4,
)
RECORDS = st.fixed_dictionaries(
    {"type": st.sampled_from(["outcome", "plan", "study", "begin", "reopen", "withdraw", "journal"])}
    | dict.fromkeys(KEYS, JSON)
)


@given(st.dictionaries(st.text(), st.floats(allow_nan=False, allow_infinity=False)), st.text())
def test_any_outcome_comes_back_exactly(tmp_path_factory, values, cause):
    with writing(folder := tmp_path_factory.mktemp("journal")) as journal:
        journal.append(PLAN, Outcome("failed", values, cause).record(Task(1, "", {})))
    assert Journal.read(folder).runs[1].outcomes == {"": Outcome("failed", values, cause)}


@given(st.lists(st.binary() | RECORDS.map(lambda record: json.dumps(record).encode()), max_size=3))
def test_any_lines_give_a_journal_or_an_input_error(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("journal")
    (folder / "journal.jsonl").write_bytes(content := b"\n".join([json.dumps(PLAN).encode(), *lines, b""]))
    with suppress(InputError):
        assert Journal.read(folder).size == len(content)


def test_a_journal_that_an_editor_has_saved_opens(folder):
    path = folder / "journal.jsonl"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert len(Journal.read(folder).having("ok")) == 2
