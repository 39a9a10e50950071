"""The docs' examples run, and imports flow one way."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each part of the core imports only those before it.
LAYERS = """wording errors limits runtime settings reading table graphs examples rules families result adjustment
effects search segments report discovery segmentation explore learn cli __main__""".split()  # noqa: SIM905


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^```(python|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    # In a fresh process, as a reader would run them: no loop is compiled yet.
    subprocess.run([sys.executable, "-c", "".join(code for kind, code in examples if kind == "python")], check=True)
    for language, example in examples:
        if language == "console" and os.name == "posix":
            commands = "\n".join(re.findall(r"^\$ ((?:.*\\\n)*.*)", example, re.MULTILINE))
            subprocess.run(
                commands.replace("causal-rules", f'"{sys.executable}" -m causal_core'), shell=True, check=True
            )
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_core_imports_no_streamlit():
    script = """
import importlib, pkgutil, sys, causal_core
for module in pkgutil.walk_packages(causal_core.__path__, "causal_core."):
    module.name.endswith("__main__") or importlib.import_module(module.name)
sys.exit(any(name.startswith(("streamlit", "causal_ui")) for name in sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_the_cores_imports_flow_one_way():
    for path in (ROOT / "causal_core").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if parts[1] == "__init__":
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = [*(parts[: -node.level] if node.level else ()), *filter(None, (node.module or "").split("."))]
                if module[0] == "causal_core":
                    assert LAYERS.index(module[1]) <= LAYERS.index(parts[1]), f"{path} imports {module}"
