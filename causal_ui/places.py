"""Where the dashboard's scripts are: inside this package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
HOME = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent


def page(name: str) -> Path:
    return HOME / "pages" / f"{name}.py"
