"""The `causal-rules` command."""

import os
import sys
from collections.abc import Sequence

from ..errors import InputError
from .commands import COMMANDS
from .flags import parser
from .terminal import harmless


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["app"]:
        return _serve(words[1:])
    arguments = parser().parse_args(words)
    try:
        COMMANDS[arguments.command](arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"causal-rules: {harmless(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _serve(flags: list[str]) -> int:
    from streamlit.web import cli

    from causal_ui.places import HOME

    return cli.main(["run", str(HOME / "app.py"), *flags], prog_name="streamlit")
