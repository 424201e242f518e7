import numpy as np
import pandas as pd
import pytest

from turbostudy import InputError
from turbostudy.studies.junk import junk_causes
from turbostudy.tables import read_table


@pytest.fixture
def rows():
    x = np.linspace(0, 1, 20)
    cavitation = np.maximum(x - 0.3, 0)
    return pd.DataFrame({"x": x, "efficiency": 0.9 - 0.02 * x, "part_load": cavitation, "overload": 2 * cavitation})


@pytest.fixture
def junk(tmp_path):
    def find(rows, responses, spared=()):
        rows.to_csv(tmp_path / "t.csv", index=False)
        causes = junk_causes(read_table(tmp_path / "t.csv"), ["x"], responses, spared)
        return {row: cause for row, cause in enumerate(causes) if cause}

    return find


@pytest.mark.parametrize(
    ("header", "good", "bad"), [("failed", 0, 1), ("Converged", "TRUE", "FALSE"), ("status", "ok", "Diverged")]
)
def test_a_row_that_the_table_marks_has_failed(rows, junk, header, good, bad):
    rows[header] = [bad if row == 4 else good for row in rows.index]
    assert junk(rows, ["efficiency"]) == {4: f"the table says {header.lower()} = {bad}"}
    assert junk(rows, ["efficiency"], spared=[header]) == {}


def test_a_flag_may_have_gaps_but_no_stray_text(rows, junk):
    rows["Converged?"] = ["n/a", "-", "FALSCH", *["WAHR"] * 17]
    assert list(junk(rows, ["efficiency"])) == [2]
    rows.loc[5, "Converged?"] = "nearly"
    with pytest.raises(InputError, match=r"row 7.*'nearly' is neither yes nor no"):
        junk(rows, ["efficiency"])


def test_a_column_named_failed_that_counts_something_marks_nothing(rows, junk):
    assert junk(rows.assign(failed=np.arange(20) % 3), ["efficiency"]) == {}


@pytest.mark.parametrize("filler", [0, -999])
@pytest.mark.parametrize("responses", [["efficiency"], ["part_load"], ["part_load", "overload"]])
def test_a_row_of_placeholders_has_failed_but_true_zeros_stand(rows, junk, filler, responses):
    rows.iloc[[2, 15], 1:] = filler
    assert junk(rows, responses) == dict.fromkeys([2, 15], f"its results are all exactly {filler}")


def test_a_lone_zero_in_stall_is_a_result(rows, junk):
    rows.loc[19, "efficiency"] = 0
    assert junk(rows, ["efficiency"]) == {}
