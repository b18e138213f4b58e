import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forestlab.core.errors import InputError
from forestlab.experiments.data import grid, summarize
from tests.experiments.data.samples import CLEAN, MESSY, customers


def test_a_clean_file_gives_its_values(read):
    dataset, frame = read(CLEAN), customers()
    for name in ("age", "income", "ratio"):
        np.testing.assert_array_equal(dataset.X[name], frame[name])
    assert dataset.X["city"].tolist() == frame["city"].tolist()
    assert dataset.X["joined"].diff()[1:].tolist() == frame["joined"].diff().dt.days[1:].tolist()
    assert dataset.y.tolist() == frame["label"].tolist()
    assert summarize(dataset) == (
        "data.csv: 40 rows, 6 features, target 'label' (classification, 2 classes), "
        "2 categorical (city, member), 1 missing cells"
    )


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_file_equals_the_clean_one(read, form):
    clean, messy = read(CLEAN), read(MESSY[form])
    assert messy.content_hash == clean.content_hash
    assert messy.y.cat.codes.tolist() == clean.y.cat.codes.tolist()
    assert messy.X.iloc[:, 3].cat.codes.tolist() == clean.X["city"].cat.codes.tolist()


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "skipped the title above line 3"),
        ("no header", "line 1 is data"),
        ("row names", "unnamed first column"),
        ("id column", "left out 'Customer ID'"),
        ("mixed case", "'OSLO' as 'Oslo'"),
    ],
)
def test_choices_are_printed(read, form, note):
    assert note in summarize(read(MESSY[form]))


def test_batches_do_not_change_the_result(read, monkeypatch):
    whole = read(CLEAN)
    monkeypatch.setattr(grid, "BATCH_CELLS", 1)
    monkeypatch.setattr(grid, "MIN_BATCH_ROWS", 3)
    assert read(CLEAN).content_hash == whole.content_hash


def test_na_and_none_are_words_among_words_and_gaps_among_numbers(read):
    dataset = read("region,x,label\nNA,1,None\nEU,NA,Mild\n,3,None\n?,None,Mild\n")
    assert dataset.X["region"].tolist()[:2] == ["NA", "EU"]
    assert dataset.X.isna().to_dict("list") == {"region": [False, False, True, True], "x": [False, True, False, True]}
    assert dataset.y.tolist() == ["None", "Mild", "None", "Mild"]
    assert "'NA' is a category of 'region'" in summarize(dataset)


def test_missing_markers_can_be_named(read):
    X = read("region,x,y\nNA,1,a\n?,-999,b\n", settings='missing = ["NA", "-999"]').X
    assert X.isna().to_dict("list") == {"region": [True, False], "x": [False, True]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n1,2,u,\n3,4,v,\n", "Line 2 has 4 fields where the header has 3"),
        ("a,b,y\n1,2,u\n\n3,v\n5,6,u\n", "Line 4 has 2 fields"),
        ('a,b,y\n1,"two\nlines",u\n3,x,v,9\n4,x,v\n5,x,u\n', "Line 4 has 4 fields"),
        ('a,b,y\n1,2,u\n3,4,"v\n5,6,u\n', "Line 3 has a misplaced or unclosed quote"),
        ("a,b,y\nx,p,u\nz,q,v\na,b,y\nx,q,u\n", "Line 4 repeats the header"),
        ("a,a,y\n1,2,u\n3,4,v\n", "More than one column is named 'a'"),
        ("a,,c,y\n1,2,3,u\n3,4,5,v\n", "Column 2 has values but no name"),
        ("a,y\n1.5,u\n2.5,v\nabout 3,u\n", "column 'a' at line 4, 'about 3' is not a plain number"),
        ("a,y\n(1.5),u\n(2.5),v\n3.5,u\n", "line 2, '(1.5)' is not a plain number"),
        ("a,y\n$1.5,u\n€2.5,v\n", "'$1.5' is not a plain number"),
        ("a,y\n2024-01-31,u\n2024-02-31,v\n", "line 3, '2024-02-31' is not a date"),
        ("a,y\n1,u\n-inf,v\n", "Column 'a' holds infinity at line 3"),
        ("a,y\n1,1.5\n2,1e999\n", "target 'y' holds infinity at line 3"),
        ("a,y\n1,u\n2,\n3,v\n", "target 'y' is missing in 1 of 3 rows, first at line 3"),
        ("a,y\n1,u\n2,u\n", "only one class"),
        ("a,y\n" + "".join(f"{i},name{i}\n" for i in range(30)), "too many to be classes"),
        ("y\nu\nv\n", "no features"),
        ("a,y\n", "no rows"),
        ("", "empty"),
        ("\n \n", "empty"),
    ],
)
def test_bad_files_are_refused_with_the_cause(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(
    ("text", "setting", "values"),
    [
        ("a;y\n1.234;u\n999;v\n", 'decimal = ","', [1234, 999]),
        ("a;y\n1.234;u\n999;v\n", 'decimal = "."', [1.234, 999]),
        ('a,y\n"1,234",u\n999,v\n', 'decimal = "."', [1234, 999]),
        ("a,y\n01/02/1900,u\n01/03/1900,v\n", 'date_format = "%d/%m/%Y"', [33, 61]),
        ("a,y\n01/02/1900,u\n01/03/1900,v\n", 'date_format = "%m/%d/%Y"', [3, 4]),
        ("a,y\nAa,u\nAA,v\naa,u\n", 'categorical = ["a"]', ["Aa", "AA", "aa"]),
        ("a,y\n1.5,u\n2.5,v\nlost,u\n", 'missing = ["lost"]', [1.5, 2.5, np.nan]),
        ("9,5,y\n1,2,u\n3,4,u\n", "header = 0", [9, 1, 3]),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(read, refusal, text, setting, values):
    message = refusal(text)
    assert setting in message
    assert "data.csv.toml" in message
    np.testing.assert_equal(read(text, settings=setting).X.iloc[:, 0].tolist(), values)


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;u\n999;2;v\n").X["a"].tolist() == [1234, 999]
    assert read("a;b;y\n1.234;0.5;u\n999;2;v\n").X["a"].tolist() == [1.234, 999]
    assert read("a,y\n1.234,u\n999,v\n").X["a"].tolist() == [1.234, 999]


@pytest.mark.parametrize("values", [["2", "3", "4", "5more"], ["10-19", "20-29", "5-9", "0-4"], ["1a", "2b"] * 2])
def test_codes_and_ranges_are_categories(read, values):
    text = "a,y\n" + "".join(f"{value},{label}\n" for value, label in zip(values, "uvuv", strict=True))
    assert read(text).X["a"].tolist() == values


@pytest.mark.parametrize("header", ["0,1,2", "400,402,label", "x,2020,y"])
def test_column_names_may_be_numbers(read, header):
    assert read(f"{header}\n7,8,u\n5,6,v\n3,9,u\n1,2,v\n").X.columns.tolist() == header.split(",")[:2]


def test_a_table_of_words_is_read_with_or_without_a_header(read):
    body = "red,big,u\nred,small,v\nblue,big,u\nblue,small,v\nred,big,v\n"
    assert read(body).content_hash == read("colour,size,y\n" + body).content_hash
    assert len(read(body).y) == 5


def test_a_word_that_recurs_among_numbers_is_no_header(read):
    assert len(read("unknown,7,u\n<100,8,v\n<100,9,u\n<100,5,v\nunknown,6,u\n").y) == 5


def test_one_stray_word_among_ratings_is_refused(refusal):
    assert "line 42, 'x' is not a plain number" in refusal("a,y\n" + "1,u\n2,v\n" * 20 + "x,u\n")


def test_another_encoding_can_be_named(read):
    text = "город,y\nМосква,u\nОмск,v\n"
    assert read(text.encode("cp1251"), settings='encoding = "cp1251"').X["город"].tolist() == ["Москва", "Омск"]


FIXTURES_REUSED = settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


@FIXTURES_REUSED
@given(st.lists(st.floats(allow_infinity=False), min_size=4, max_size=4), st.sampled_from([",.", ";,", "\t,"]))
def test_numbers_are_read_exactly(read, values, marks):
    frame = pd.DataFrame({"a": values, "b": 0.5, "y": list("uvuv")})
    np.testing.assert_array_equal(read(frame.to_csv(index=False, sep=marks[0], decimal=marks[1])).X["a"], values)


@FIXTURES_REUSED
@given(st.lists(st.sampled_from([*',,,;\n\n\n" .-1270aAy$', "NA", "1/2/2024", "inf", "a,b,y\n"]), max_size=40))
def test_any_text_is_read_or_refused(read, pieces):
    try:
        dataset = read("".join(pieces))
    except InputError as error:
        assert str(error).startswith("data.csv: ")
    else:
        assert dataset.X.shape[0] == len(dataset.y) > 1
