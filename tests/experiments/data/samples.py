"""One small table, and the ways in which people save it."""

import unicodedata

import numpy as np
import pandas as pd


def customers(n=40):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": rng.uniform(900, 90000, n).round(2),
            "ratio": rng.normal(size=n).round(3),
            "city": rng.choice(["Zürich", "São Paulo", "Oslo", "Évry, France"], n),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600, n), unit="D"),
            "member": rng.random(n) < 0.5,
        }
    )
    frame["label"] = np.where(frame["ratio"] + rng.normal(size=n) > 0, "stays", "leaves")
    frame.loc[4, "ratio"] = np.nan
    return frame


def csv(frame=None, **options):
    return (customers() if frame is None else frame).to_csv(index=False, lineterminator="\n", **options)


def with_income(form, **options):
    return csv(customers().assign(income=lambda frame: frame["income"].map(form)), **options)


CLEAN = csv()
GERMAN = csv(sep=";", decimal=",", date_format="%d.%m.%Y")
MESSY = {
    "semicolons": csv(sep=";"),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": csv(sep=" ", na_rep="NA"),
    "decimal commas": GERMAN,
    "quoted decimal commas": csv(decimal=","),
    "thousands commas": with_income("{:,.2f}".format),
    "thousands points": with_income(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","),
    "currency": with_income("${:,.2f}".format),
    "exponents": with_income("{:.8e}".format),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows encoding": CLEAN.encode("cp1252"),
    "utf-16": csv(sep="\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("Zürich", unicodedata.normalize("NFD", "Zürich"), 3),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "all quoted": csv(quoting=1),
    "padding": csv(sep=";").replace(";", " ; "),
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers;;;;;;\nExported;2024-05-01;;;;;\n;;;;;;\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n", 3) + ",,,,,,\n,,,,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "upper case": CLEAN.upper(),
    "mixed case": CLEAN.replace("stays", "Stays", 3).replace("Oslo", "OSLO", 1).replace("leaves", "leaves.", 2),
    "day first": csv(date_format="%d/%m/%Y"),
    "month first": csv(date_format="%m/%d/%y"),
    "month names": csv(date_format="%d %b %Y"),
    "dates with times": csv(date_format="%Y-%m-%dT%H:%M:%SZ"),
    "serial dates": csv(customers().assign(joined=lambda f: (f["joined"] - pd.Timestamp("1899-12-30")).dt.days)),
    "missing as text": csv(na_rep="N/A"),
    "no header": csv(header=False),
    "row names": customers().to_csv(),
    "id column": customers().to_csv(index_label="Customer ID"),
    "everything": ("Kunden\r\n\r\n" + GERMAN.replace("\n", "\r\n")).encode("cp1252"),
}
