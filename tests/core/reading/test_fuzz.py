"""Every input gives a table or an InputError. Set FUZZ_ROUNDS for a longer run."""

import contextlib
import csv
import gzip
import io
import os
import random

import pandas as pd
import pytest

from causal_core.errors import InputError
from causal_core.reading import ReadOptions, read_file, read_table

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
CELLS = [
    *["", "", " ", "a", "A", "yes", "NA", "None", "Total", "Note: see above", "#", "é", "東", "שלום", "\0", "\ufeff"],
    *["0", "1", "007", "-3", "1.5", "1,5", "1.234", "1,234", "1e999", "inf", "nan", "9" * 25, "5%", "$5", "(5)", "٣"],
    *["2024-01-31", "0000-00-00", "9999-12-31 25:61", "1/2/24", "31.01.2024", "2024-01-31T10:00+99", "3 Foo 2024"],
    *['"', '""', '"a\nb"', '\\"x', "\\", "\r", "sep=;", "2019", "12 kg", "column 1"],
    *["<5", "3+", "<", "999", "-99", "1:30:00", "99999 days 1:00:00", "Response", "１"],
]
OPTIONS = {
    "encoding": ["utf-8", "utf-16", "cp1252", "ascii", "utf-7", "idna"],
    "delimiter": [",", ";", " ", "tab", "a", "\\"],
    "decimal": [".", ","],
    "header": [True, False],
    "skip_rows": [0, 1, 3],
    "day_first": [True, False],
}


def count_tables(inputs):
    tables = 0
    for content, name, options in inputs:
        with contextlib.suppress(InputError):
            frame = read_file(content, name=name, options=options).frame
            assert frame.size and frame.columns.is_unique, content
            assert not any(pd.api.types.is_object_dtype(dtype) for dtype in frame.dtypes), content
            tables += 1
    return tables


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 1, 5])] = rng.randbytes(1)
    return bytes(data)


def random_text(seed):
    rng = random.Random(seed)
    pools = [rng.sample(CELLS, rng.randint(1, 3)) for _ in range(rng.randint(1, 5))]
    rows = [[rng.choice(pool) for pool in pools] for _ in range(rng.randint(0, 8))]
    for _ in range(rng.randint(0, 2)):
        rows.insert(rng.randint(0, len(rows)), rng.choices(CELLS, k=rng.randint(0, 6)))
    if rng.random() < 0.7:
        rows.insert(0, [f"c{position}" for position in range(len(pools))])
    text = rng.choice(["\n", "\r\n", "\r"]).join(map(rng.choice(",;\t| ").join, rows))
    content = text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp1252"]), "replace")
    if rng.random() < 0.1:
        content = damaged(rng.choice([bytes, gzip.compress])(content + b"\n" * 20), rng)
    return content, None, ReadOptions(**{key: rng.choice(some) for key, some in OPTIONS.items() if rng.random() < 0.1})


@pytest.mark.slow
def test_random_text():
    assert count_tables(map(random_text, range(ROUNDS))) > ROUNDS / 4


def test_damaged_binary_files():
    frame = pd.DataFrame({"n": [1, 2, 3], "x": [0.5, None, 2], "group": pd.Categorical(["a", "b", "a"])})
    rng, inputs = random.Random(0), []
    for name, write in {"t.parquet": frame.to_parquet, "t.xlsx": frame.to_excel, "t.dta": frame.to_stata}.items():
        write(file := io.BytesIO())
        inputs += [(damaged(file.getvalue(), rng), name, ReadOptions()) for _ in range(ROUNDS // 6)]
    assert 0 < count_tables(inputs) < len(inputs)


@pytest.mark.slow
def test_a_well_formed_table_loses_nothing():
    words = ["red", "nil", "None", "a,b", "c;d", "e|f", 'say "hi"', "two\nlines", "é", "Total", "x: y", "=1+1"]
    for seed in range(ROUNDS // 3):
        rng = random.Random(seed)
        rows = rng.randint(3, 30)
        table = {"id": list(range(rows))}
        for position in range(rng.randint(1, 5)):
            values = rng.choice([words, range(-5, 2000), [0.5, -1.25, 3.75]])
            table[f"c{position}"] = rng.choices(values, k=rows)
        table = dict(rng.sample(list(table.items()), len(table)))
        writer = csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"))
        writer.writerows([list(table), *zip(*table.values(), strict=True)])
        assert read_table(text.getvalue().encode()).to_dict("list") == table, seed
