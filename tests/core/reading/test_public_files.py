"""Public files as they were published. Skipped where they are not at hand."""

from pathlib import Path

import pandas as pd
import pytest

from causal_core.reading import read_table

DATA = Path(__file__).parents[3] / "../shared/data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public data is not beside the project")

SHAPES = {
    "messy/AirQualityUCI.csv": (9357, 15),
    "messy/SeoulBikeData.csv": (8760, 14),
    "messy/Datagov_FY10_EDU_recp_by_State.csv": (53, 9),
    "messy/thanksgiving-2015-poll-data.csv": (1058, 65),
    "messy/country-codes.csv": (249, 56),
    "messy/candidates_utf16_tab.txt": (43, 11),
    "messy/deaths.xlsx": (10, 6),
    "messy/deaths.xls": (10, 6),
    "messy/sample_missing.sav": (7, 7),
    "messy/sample.xpt": (5, 7),
    "messy/sample.sas7bdat": (5, 7),
    "faults/survey_two_headers.csv": (40, 5),
    "faults/r_row_names.csv": (40, 3),
    "faults/one_table.zip": (40, 3),
    "faults/title_in_cells.csv": (40, 3),
    "real/nhefs.csv": (1629, 67),
    "real/rhc.csv": (5735, 63),
    "real/bank.csv": (4521, 17),
    "real/bank-full.csv.gz": (45211, 17),
    "real/titanic3.csv": (1309, 14),
    "real/tic-tac-toe.data": (958, 10),
    "real/sachs.2005.continuous.txt": (7466, 11),
    "real/sachs.2005.discrete.txt": (5400, 11),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shape(name):
    assert read_table(DATA / name).shape == SHAPES[name]


def test_known_values():
    assert read_table(DATA / "messy/deaths.xlsx", sheet="other").shape == (10, 6)
    assert (read_table(DATA / "messy/country-codes.csv")["Continent"] == "NA").sum() == 41
    assert read_table(DATA / "messy/SeoulBikeData.csv").loc[0, ["Date", "Temperature(°C)"]].tolist() == [
        pd.Timestamp("2017-12-01"),
        -5.2,
    ]
    titanic = read_table(DATA / "real/titanic3.csv")
    assert (titanic["survived"].sum(), titanic["age"].isna().sum()) == (500, 263)
    assert read_table(DATA / "messy/sample_missing.sav")[["mynum", "mylabl", "myord"]].isna().sum().tolist() == [2] * 3
    assert read_table(DATA / "real/bank.csv")["pdays"].min() == -1
    assert (read_table(DATA / "messy/thanksgiving-2015-poll-data.csv") == "None").any(axis=None)


def test_the_made_up_faults():
    def read(name):
        return read_table(DATA / "faults" / name)

    assert list(read("survey_two_headers.csv"))[2:] == [f"Which pets? - {pet}" for pet in ("Cat", "Dog", "Fish")]
    assert set(read("r_missing.csv")[["smoker", "died"]].stack().dropna()) == {"yes", "no"}
    assert read("pandas_index.csv")["column 1"].dtype == "str"
    assert list(read("title_in_cells.csv")) == ["Gewicht", "Dosis", "Verstorben"]
    assert read("italian_cp1252.csv").loc[0, ["Fumatore", "Età"]].tolist() == ["sì", 68]
    assert read("detection_limit.csv")["crp"].min() == "<5"
    codes = read("missing_codes.csv")
    assert codes["age"].max() < 120 and codes["income"].min() >= 0
    income = read("labelled_missing.dta")["income"]
    assert income.hasnans and income.min() >= 0
    merged = read("merged_cells.xlsx")
    assert (merged["region"].count(), merged["wait"][0]) == (40, pd.Timedelta(minutes=7))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("real/nhefs.csv", {}),
        ("real/rhc.csv", {}),
        ("messy/AirQualityUCI.csv", {"sep": ";", "decimal": ",", "na_values": [-200]}),
    ],
)
def test_numbers_agree_with_pandas(name, options):
    theirs = pd.read_csv(DATA / name, **options).dropna(how="all")
    theirs = theirs.select_dtypes("number").filter(regex="^(?!Unnamed)")
    pd.testing.assert_frame_equal(read_table(DATA / name)[list(theirs)], theirs, check_dtype=False, rtol=1e-12)
