import pytest

from turbostudy.errors import InputError
from turbostudy.studies.journal import Journal
from turbostudy.studies.outcome import Outcome, Task


@pytest.fixture
def folder(tmp_path):
    with Journal.writing(tmp_path) as journal:
        journal.append({"type": "plan", "stage": "design", "names": ["x"], "new": [1, 2], "values": [[0.1], [0.2]]})
        journal.record((Task(run, "", {}), Outcome.of({"y": run / 3})) for run in (1, 2))
    return tmp_path


def test_a_cut_anywhere_loses_only_the_cut_record(folder):
    path = folder / "journal.jsonl"
    content = path.read_bytes()
    for size in range(0, len(content), 7):
        path.write_bytes(content[:size])
        with Journal.writing(folder) as journal:
            assert len(journal.having("ok")) == max(content[:size].count(b"\n") - 2, 0)
        assert content.startswith(path.read_bytes())


def test_damage_in_the_middle_is_refused_and_left_alone(folder):
    path = folder / "journal.jsonl"
    path.write_bytes(damaged := path.read_bytes().replace(b'"plan"', b"plan"))
    with pytest.raises(InputError, match="line 2: is damaged"), Journal.writing(folder):
        pass
    assert path.read_bytes() == damaged


def test_a_second_writer_is_refused_but_a_reader_is_not(folder):
    with Journal.writing(folder):
        with pytest.raises(InputError, match="another turbostudy"), Journal.writing(folder):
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
