import csv

import pytest

from eyeseg.storage.columns import CHUNK_ROWS, RaggedRow, column_writer, table_columns

NAMES = ["plain", "a, b", 'the "eye"', "two\nlines", "back\rto the start", "", "é"]


def rows_of(path):
    return [list(row) for columns in table_columns(path) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("start", [0, CHUNK_ROWS - 4, 2 * CHUNK_ROWS])
def test_any_text_comes_back_as_it_was_written_wherever_it_lies_in_a_long_table(tmp_path, start):
    names = ["plain"] * start + NAMES + ["plain"] * CHUNK_ROWS
    rows = [[name, str(number), ""] for number, name in enumerate(names)]
    with column_writer(path := tmp_path / "table.csv", ("name", "number", "empty")) as write:
        write(list(zip(*rows, strict=True)))
    with path.open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["name", "number", "empty"], *rows]
    assert rows_of(path) == rows


@pytest.mark.parametrize("text", [b"a,b\r\n1,2\r\n3,\r\n", b"a,b\n1,2\n3,", b'"a","b"\n"1","2"\n"3",""\n'])
def test_a_table_that_another_program_has_saved_is_read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text)
    assert rows_of(tmp_path / "table.csv") == [["1", "2"], ["3", ""]]


@pytest.mark.parametrize("text", ["a,b\n1\n2,3,4\n", 'a,b\n"1,2"\n', "a,b\n1,2\n3"])
def test_a_row_with_too_few_cells_is_refused_even_if_another_has_too_many(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(RaggedRow):
        rows_of(tmp_path / "table.csv")
