import bz2
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse

from forestlab.experiments.data import summarize
from tests.experiments.data.samples import CLEAN, customers


def zipped(*contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return file.getvalue()


def workbook(sheets, **options):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, **options)
    return file.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "XZ": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_files(read, refusal, extension):
    packed = PACKERS[extension](CLEAN.encode())
    assert read(packed, f"data.CSV.{extension}").content_hash == read(CLEAN).content_hash
    assert "cannot be read or unpacked" in refusal(packed[:-30], f"data.csv.{extension}")


def test_an_archive_of_several_files_is_refused(refusal):
    assert "Multiple files" in refusal(zipped(CLEAN, CLEAN), "data.csv.zip")


def test_formats_agree(read):
    frame, expected = customers(), read(CLEAN).content_hash
    assert read(frame.to_parquet(), "data.parquet").content_hash == expected
    assert read(frame.convert_dtypes().to_parquet(), "data.parquet").content_hash == expected
    assert read(gzip.compress(frame.to_parquet()), "data.parquet.gz").content_hash == expected
    assert read(workbook({"data": frame}, startrow=2, startcol=1), "data.xlsx").content_hash == expected
    assert read(workbook({"data": frame.astype(str)}), "data.xlsx").content_hash == expected


def test_parquet_types(read, refusal):
    frame = pd.DataFrame({"price": [Decimal("0.1"), None], "wait": pd.to_timedelta([12, 36], unit="h"), 3: ["u", "v"]})
    dataset = read(frame.rename(columns=str).set_axis(pd.Index([7, 9], name="key")).to_parquet(), "data.parquet")
    np.testing.assert_equal(dataset.X.to_dict("list"), {"price": [0.1, np.nan], "wait": [0.5, 1.5]})
    assert "left out the index 'key'" in summarize(dataset)
    nested = pd.DataFrame({"tags": [[1], [2, 3]], "y": ["u", "v"]}).to_parquet()
    assert "Column 'tags' holds neither numbers" in refusal(nested, "data.parquet")


def test_sheets(read, refusal):
    remarks = pd.DataFrame({"Read me": ["one", "two", "three"]})
    assert len(read(workbook({"remarks": remarks, "data": customers()}), "data.xlsx").y) == 40
    book = workbook({"train": customers(), "test": customers(10)})
    assert 'sheet = "train" or sheet = "test"' in refusal(book, "data.xlsx")
    assert len(read(book, "data.xlsx", settings='sheet = "test"').y) == 10
    assert "Did you mean 'test'" in refusal(book, "data.xlsx", settings='sheet = "tests"')


@pytest.mark.parametrize("name", ["data.svm", "data.txt", "a9a"])
def test_svmlight(read, name):
    dataset = read("# remark\r+1 1:0.5 3:2\r-1 2:1\r+1\r-1 3:4\r", name)
    assert issparse(dataset.X)
    assert dataset.content_hash == read("a,b,c,y\n0.5,0,2,1\n0,1,0,-1\n0,0,0,1\n0,0,4,-1\n").content_hash


def test_a_wide_sparse_file_is_never_made_dense(read):
    dataset = read("".join(f"{i % 2} {i + 1}:1 2000000:1\n" for i in range(20000)), "data.svm")
    assert "20,000 rows, 2,000,000 features" in summarize(dataset)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data.parquet", "not a readable Parquet file"),
        ("data.xlsx", "not a readable workbook"),
        ("data.svm", "not valid svmlight"),
        ("data.cvs", "Unknown file extension '.cvs'. Did you mean '.csv'"),
    ],
)
def test_a_file_of_another_format(refusal, name, message):
    assert message in refusal(CLEAN, name)


def test_bytes_that_are_not_text_are_refused(refusal):
    assert "not text in a known encoding" in refusal(bytes(range(256)) * 4)


def test_target_and_task(read, refusal):
    dataset = read(CLEAN, target="Income")
    assert (dataset.y.name, dataset.task, dataset.X.columns[-1]) == ("income", "regression", "label")
    assert "Unknown target column 'incom'. Did you mean 'income'" in refusal(CLEAN, target="incom")
    assert "holds 'stays' at line" in refusal("x,y\n1,stays\n2,leaves\n", task="regression")
    assert "too many to be classes" in refusal(CLEAN, target="income", task="classification")
    assert "Did you mean 'regression'" in refusal(CLEAN, task="regresion")


def test_few_whole_numbers_are_classes_in_numeric_order(read):
    text = "x,y\n" + "0.5,10\n1.5,2.0\n2.5,2\n" * 3
    assert read(text).y.cat.categories.tolist() == ["2", "10"]
    assert "task=regression may be meant" in summarize(read(text))
    assert read(text, task="regression").y.tolist()[:3] == [10, 2, 2]


def test_settings(read):
    settings = 'target = "age"\ntask = "regression"\nignore = ["city"]\nsource = "Survey 2024"\ncategorical = ["ratio"]'
    dataset = read(customers().to_parquet(), "data.parquet", settings)
    assert (dataset.y.name, dataset.task, dataset.source) == ("age", "regression", "Survey 2024")
    assert dataset.X.select_dtypes("category").columns.tolist() == ["ratio", "member", "label"]
    assert read(CLEAN, settings=settings, target="label").task == "classification"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('seperator = ";"', "Did you mean 'separator'"),
        ('ignore = "city"', "must be a list"),
        ('ignore = ["cty"]', "Did you mean 'city'"),
        ('header = "2"', "must be a whole number"),
        ('decimal = ";"', "decimal must be"),
        ('encoding = "klingon"', "unknown encoding"),
        ("target = age", "In data.csv.toml"),
    ],
)
def test_bad_settings(refusal, settings, message):
    assert message in refusal(CLEAN, settings=settings)


def test_row_identifiers_of_a_sorted_file_are_not_features(read):
    text = "id,SampleID,site_id,acid,y\n1,s1,7,1,u\n2,s2,7,2,u\n3,s3,8,3,v\n4,s4,7,4,v\n"
    assert read(text).X.columns.tolist() == ["site_id", "acid"]
    assert read(text, settings='ignore = ["acid"]').X.columns.tolist() == ["site_id"]
    assert read(text, settings='keep = ["id"]').X.columns.tolist() == ["id", "site_id", "acid"]


@pytest.mark.parametrize(
    ("header", "first", "kept"), [("", 1, ["column2"]), ("No,x,y\n", 0, ["x"]), ("year,x,y\n", 1990, ["year", "x"])]
)
def test_a_first_column_that_counts_the_rows_is_not_a_feature(read, header, first, kept):
    rows = [f"{first + i},{i % 7}.5,{'uv'[i >= 15]}\n" for i in range(30)]
    assert read(header + "".join(rows[1::2] + rows[::2])).X.columns.tolist() == kept
