import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from causal_core.cli import commands
from causal_core.report import export

ROLES = ["--target", "outcome", "--actionable", "smoker", "--counts", "count"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and devices")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@posix_only
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["parts", "--output", "parts/a.csv"], "one of the data files"),
        (["parts", "--save-settings", "parts/../parts/inner/b.csv"], "one of the data files"),
        (["parts", "--output", "link.csv"], "one of the data files"),
        (["w.csv", "--save-settings", "w.csv"], "is the data file"),
        (["w.csv", "--graph", "graph.txt", "--output", "graph.txt"], "is the graph"),
        (["w.csv", "--settings", "saved.json", "--output", "saved.json"], "is the settings"),
        (["w.csv", "--output", "new.json", "--save-settings", "./new.json"], "Two outputs"),
        (["w.csv", "--output", "absent/rules.csv"], "absent/rules.csv cannot be written"),
        (["w.csv", "--output", "parts"], "is a folder"),
        (["w.csv", "--output", "report.xls"], "No .xls file can be written"),
        (["w.csv", "--graph", "absent.txt"], "absent.txt cannot be read"),
    ],
)
def test_a_bad_destination_is_refused_before_the_table_is_read(run, monkeypatch, words, message):
    Path("parts/inner").mkdir(parents=True)
    for name in ("parts/a.csv", "parts/inner/b.csv"):
        Path(name).write_bytes(Path("w.csv").read_bytes())
    Path("link.csv").symlink_to("parts/a.csv")
    Path("graph.txt").write_text("smoker -> outcome")
    run("analyze", "w.csv", *ROLES, "--save-settings", "saved.json")
    before = contents()
    monkeypatch.delattr(commands, "open_stream")
    status, _, error = run("analyze", *words, *ROLES)
    assert (status, contents()) == (2, before)
    assert message in error


def test_a_write_that_fails_leaves_the_old_file(run, monkeypatch):
    def half_written(file, *_):
        file.write(b"{")
        raise OSError("No space left on device")

    Path("rules.json").write_text("old")
    before = contents()
    monkeypatch.setattr(export, "write_json", half_written)
    assert run("analyze", "w.csv", *ROLES, "--output", "rules.json")[0] == 2
    assert contents() == before


@posix_only
def test_a_replaced_file_keeps_its_mode_and_its_links_and_a_device_stays_one(run):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    run("analyze", "w.csv", *ROLES, "--output", "link.csv")
    assert Path("link.csv").is_symlink()
    assert (Path("private.csv").stat().st_mode & 0o777, len(pd.read_csv("private.csv"))) == (0o600, 4)
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    run("analyze", "w.csv", *ROLES, "--output", "pipe", "--format", "csv")
    assert os.read(reader, 5) == b"rule,"
    assert Path("pipe").is_fifo()
    os.close(reader)


def test_settings_may_be_saved_again_under_their_own_name(run):
    run("analyze", "w.csv", *ROLES, "--save-settings", "saved.json")
    run("analyze", "w.csv", "--settings", "saved.json", "--delta", "0.01", "--save-settings", "saved.json")
    assert '"delta": 0.01' in Path("saved.json").read_text()


def test_csv_is_marked_for_excel_on_disk_but_not_in_a_pipe(run):
    pd.DataFrame({"città": ["sì", "no"] * 20, "y": [0, 1, 1, 1] * 10}).to_csv("t.csv", index=False)
    words = ["analyze", "t.csv", "--target", "y", "--format", "csv"]
    run(*words, "--output", "rules.csv")
    piped = subprocess.run([sys.executable, "-m", "causal_core", *words], capture_output=True, check=True).stdout
    assert Path("rules.csv").read_bytes() == b"\xef\xbb\xbf" + piped
    assert "città = sì" in piped.decode()


def test_the_ending_of_a_name_never_misleads(run):
    assert run("analyze", "w.csv", *ROLES, "--output", "report.htm")[0] == 0
    assert Path("report.htm").read_bytes().startswith(b"<!doctype html>")
    status, _, error = run("segments", "w.csv", "--target", "outcome", "--treatment", "smoker", "--rows", "rows.xlsx")
    assert (status, "--rows writes CSV" in error) == (2, True)


def test_an_address_is_told_from_a_wrong_path(run):
    assert "Addresses are not fetched" in run("analyze", "https://example.invalid/w.csv", *ROLES)[2]
