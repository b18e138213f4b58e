import numpy as np
import pytest
from scipy.sparse import issparse

from forestlab.experiments.data import arff

HEADER = """% A comment's quote opens nothing.
@RELATION 'two words'
@attribute 'the size' NUMERIC % cm
@Attribute colour {red, 'dark blue' , "50%, grey", '?', 'it\\'s'}
@attribute class{no,yes}
@DATA
"""
NUMERIC = "@relation r\n@attribute a real\n@attribute b integer\n@attribute class {no,yes}\n@data\n"


def test_quotes_padding_and_comments_are_alike_in_header_and_data(read):
    rows = (
        "1, red , no % a remark\n\n% none\n?,\"dark blue\",'yes'\n3 ,'50%, grey', no\n4,'?',no\n5, ? ,no\n6,'it\\'s',no"
    )
    dataset = read(HEADER + rows, "data.arff")
    np.testing.assert_array_equal(dataset.X["the size"], [1, np.nan, 3, 4, 5, 6])
    assert dataset.X["colour"].tolist() == ["red", "dark blue", "50%, grey", "?", np.nan, "it's"]
    assert dataset.y.tolist() == ["no", "yes", "no", "no", "no", "no"]


def test_an_omitted_cell_is_zero_or_the_first_declared_value(read):
    sparse = read(HEADER + "{}\n{0 2, 1 'dark blue', 2 yes} % remark\n{ 0 ?,1 ? }\n{1 '50%, grey'}\n", "data.arff")
    dense = read(HEADER + "0,red,no\n2,'dark blue',yes\n?,?,no\n0,'50%, grey',no\n", "data.arff")
    assert sparse.X.equals(dense.X)
    assert sparse.y.tolist() == ["no", "yes", "no", "no"]
    assert sparse.content_hash == dense.content_hash


def test_sparse_numeric_features_stay_sparse(read):
    text = NUMERIC + "{1 2}\n{0 1.5, 2 yes}\n{0 ?}\n"
    dataset = read(text, "data.arff")
    assert issparse(dataset.X)
    np.testing.assert_array_equal(dataset.X.toarray(), [[0, 2], [1.5, 0], [np.nan, 0]])
    assert dataset.content_hash == read("a,b,y\n0,2,no\n1.5,0,yes\n,0,no\n").content_hash
    other = read(text, "data.arff", settings='ignore = ["class"]')
    assert (other.y.tolist(), other.X.shape, other.task) == ([2, 0, 0], (3, 1), "regression")


def test_a_huge_sparse_file_is_not_made_dense(refusal, monkeypatch):
    monkeypatch.setattr(arff, "MAX_DENSE_CELLS", 3)
    assert "too large to make dense" in refusal(HEADER + "{}\n{2 yes}\n", "data.arff")


def test_dates_and_strings(read):
    header = "@attribute day date 'dd/MM/yyyy HH:mm'\n@attribute iso date\n@attribute s string\n@attribute y real\n"
    rows = "@data\n'01/02/1900 12:00',1900-01-01T00:00:00,'a b',1\n?,1900-01-02T06:00:00,c,2\n"
    X = read(header + rows, "data.arff").X
    np.testing.assert_equal(X.to_dict("list"), {"day": [33.5, np.nan], "iso": [2, 3.25], "s": ["a b", "c"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,red,no\n2,green,yes\n", "column 'colour' at line 8, 'green' is not a declared value"),
        (HEADER + "1,red,no\nx,red,yes\n", "column 'the size' at line 8, 'x' is not a valid numeric"),
        (HEADER + "1,red,no\n2,red\n", "Line 8 has 2 fields"),
        (HEADER + "1,red,no\n2,'dark blue,yes\n", "Line 8 cannot be read"),
        (HEADER + "1,red,no\n2,red,?\n", "missing in 1 of 2 rows, first at line 8"),
        (HEADER + "{}\n{1 green}\n", "at line 8, 'green' is not a declared value"),
        (NUMERIC + "{}\n{3 1}\n", "Line 7 repeats an attribute number, or has one above 2"),
        (NUMERIC + "{}\n{0 1, 2 y", "Line 7 is not a whole sparse row"),
        (NUMERIC + "{}\n{0 x}", "line 7, 'x' is not a valid numeric"),
        (NUMERIC + "{}\n{1 inf, 2 yes}\n", "Feature 2 holds infinity at line 7"),
        (NUMERIC, "no rows"),
        ("@relation r\n@attribute bag relational\n", "unsupported type"),
        ("@relation r\n@attribute a real\n", "ends before its @data line"),
        ("@relation r\n@data\n1,2\n", "no attributes"),
        ("a,b\n1,2\n", "Line 1 should start with @relation"),
    ],
)
def test_bad_files_are_refused_with_the_cause(refusal, text, message):
    assert message in refusal(text, "data.arff")
