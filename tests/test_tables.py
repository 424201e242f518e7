from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.spreadsheets import write_table
from turbostudy.tables import read_table

CLEAN = "angle,profile,loss\n20.5,c4,0.031\n1250.25,dca,0.042\n30,c4,\n"


def table_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace("1250.25", '"1,250.25"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Rig 4 results,,\n\n" + CLEAN,
        "# exported\n" + CLEAN,
        CLEAN.replace("30,c4", "30,C4"),
        CLEAN.replace("loss\n", "loss\ndeg,,-\n"),
        CLEAN.replace("angle", "Angle [deg]").replace("loss", "LOSS"),
        CLEAN + "Total,,0.073\nAverage,,0.0365\n",
        CLEAN.replace("c4,\n", "c4,#DIV/0!\n"),
        CLEAN.replace("c4,\n", "c4,n/a\n"),
        CLEAN.replace("0.031", "3.125%").replace("3.125", "3.1").replace("0.042", "4.2 %"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.numbers("angle").tolist() == [20.5, 1250.25, 30]
    assert list(table.column("profile")) == ["c4", "dca", "c4"]
    np.testing.assert_allclose(table.numbers("loss"), [0.031, 0.042, np.nan], rtol=1e-15)


def test_spaces_in_a_header_stand_for_underscores(tmp_path):
    assert table_of(tmp_path, "Exit Angle (deg),b\n20,1\n").numbers("exit_angle").tolist() == [20]


def test_a_percent_sign_under_a_header_in_per_cent_changes_nothing(tmp_path):
    assert table_of(tmp_path, "span [%],b\n20%,1\n50,2\n").numbers("span").tolist() == [20, 50]


def test_a_last_row_labelled_mean_among_labels_is_kept(tmp_path):
    assert len(table_of(tmp_path, "section,chord\nhub,1\ntip,2\nmean,3\n")) == 3


def test_a_lone_column_is_not_split(tmp_path):
    assert table_of(tmp_path, "efficiency\n0.9\n0.8\n").numbers("efficiency").tolist() == [0.9, 0.8]


def test_a_workbook_reads_like_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["angle"])
    book.active.append([99])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet()
    for row in (["Rig 4"], [], ["angle", "loss"], [20, 0.031], [1.234, 0.042]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").numbers("angle").tolist() == [20, 1.234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1250.25", "oops"), "row 3, column 'angle': 'oops' is not a number"),
        (CLEAN.replace("20.5", "oops"), "row 2, column 'angle': 'oops' is not a number"),
        (CLEAN.replace("angle", "angel"), "no column 'angle'; did you mean 'angel'"),
        (CLEAN.replace("loss", "angle"), "2 columns named 'angle'"),
        (CLEAN.replace("20.5", "20,5"), "row 2: has 4 cells under 3 headers"),
        ("angle;b\n1,234;5\n2,345;6\n", "more than one way"),
        ("angle;b\n1.234;5,5\n2,5;6\n", "more than one way"),
        ("angle,b\n", "needs a header row and at least one row"),
    ],
)
def test_a_faulty_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text).column("angle")


def test_other_encodings_are_refused_with_the_fix(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        table_of(tmp_path, CLEAN, "utf-16")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8), st.booleans())
def test_numbers_survive_writing_and_reading(tmp_path_factory, values, decimal_comma):
    path = tmp_path_factory.mktemp("t") / "t.csv"
    write_table(path, pd.DataFrame({"a": values, "b": 0.5}))
    if decimal_comma:
        path.write_text(path.read_text().replace(",", ";").replace(".", ","))
    assert read_table(path).numbers("a").tolist() == values


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*",,;\t\n\n\"'#% .-e1a", "12", "sep=", "Total", "\r", "é", "[mm]"])).map("".join))
def test_any_text_gives_columns_or_a_message(tmp_path_factory, text):
    with suppress(InputError):
        table = table_of(tmp_path_factory.getbasetemp(), text)
        for header in table.header:
            with suppress(InputError):
                assert len(table.column(header)) == len(table.lines) > 0


def test_text_is_not_a_formula_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"=x": ["=1+1", "@a"], "y": [-1.5, 2.0]}))
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=x,y", "'=1+1,-1.5", "'@a,2.0"]
