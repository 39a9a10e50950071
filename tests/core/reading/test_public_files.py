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
