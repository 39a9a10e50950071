"""An analysis without its data: as a small JSON file, a Python snippet or a command line."""

import json
import re
import shlex
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

import numpy as np

from ..errors import InputError
from ..limits import refuse_above
from ..reading import ReadOptions
from ..segments.choices import SegmentChoices
from ..settings import Settings
from ..table.values import label

FORMAT, VERSION = "causal-rules-analysis", 2
# What a file of version 1 means where it is silent. Its family is always a named one, which splits a numeric target.
_AS_IN_VERSION_1 = {"family": "exact", "missing_confounders": "level"}
MAX_BYTES = 1 << 20
FILE_NAME = "analysis.json"


@dataclass(frozen=True)
class Analysis:
    settings: Settings
    reading: ReadOptions = field(default_factory=ReadOptions)
    graph: str = ""
    segments: SegmentChoices | None = None

    def to_json(self) -> str:
        # Every setting is written, so that the file keeps its meaning if a default changes.
        parts = {"settings": _plain(vars(self.settings)), "reading": _changed(self.reading), "graph": self.graph}
        parts |= {"segments": _plain(vars(self.segments))} if self.segments else {}
        return json.dumps({"format": FORMAT, "version": VERSION, **parts}, indent=2) + "\n"

    @staticmethod
    def from_json(content: bytes | str) -> Analysis:
        refuse_above(MAX_BYTES, len(content), "bytes of settings", "Choose a settings file that Causal Rules saved.")
        try:
            saved = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The settings file is not valid JSON: {error}") from None
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise InputError(
                "This is not a Causal Rules settings file. Save one from the Rules page or with --save-settings."
            )
        if (version := saved.get("version")) not in (1, VERSION):
            raise InputError(
                f"The settings file has version {version!r}; this program reads 1 and {VERSION}. Upgrade it."
            )
        if not isinstance(graph := saved.get("graph", ""), str):
            raise InputError("The graph in the settings file must be text.")
        settings = saved.get("settings")
        if version == 1 and isinstance(settings, dict):
            settings = _AS_IN_VERSION_1 | settings
        segments = _build(SegmentChoices, saved["segments"]) if "segments" in saved else None
        return Analysis(_build(Settings, settings), _build(ReadOptions, saved.get("reading", {})), graph, segments)

    def _for_segments(self) -> dict[str, Any]:
        """The arguments of `find_segments`."""
        assert self.segments
        settings = _changed(self.segments.narrow(self.settings))
        del settings["actionable"]
        return {"target": settings["target"]} | _changed(self.segments) | settings

    def python(self, file: str, *, rules: bool = True) -> str:
        """It finds the segments too, if there are any; without `rules`, only those."""
        calls = [("result", "discover", _changed(self.settings))] * rules
        calls += [("found", "find_segments", self._for_segments())] if self.segments else []
        reading = "".join(f", {name}={value!r}" for name, value in _changed(self.reading).items())
        lines = [
            f"from causal_core import {', '.join(function for _, function, _ in calls)}, read_table\n",
            f"data = read_table({file!r}{reading})",
        ]
        for answer, function, arguments in calls:
            listed = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
            lines += [f"{answer} = {function}(\n    data,\n{listed})", f"print({answer})"]
        return "\n".join(lines) + "\n"

    def command(self, file: str, *, rules: bool = True) -> str:
        """For a POSIX shell. It loads the settings file for a graph, or a value that would not pass as one word."""
        flags: list[list[Any]] = []
        for name, value in (
            (_changed(self.settings) if rules else self._for_segments()) | _changed(self.reading)
        ).items():
            flag = "--" + name.replace("_", "-")
            if name in ("baseline", "costs"):
                flags += [[flag.removesuffix("s"), *pair] for pair in value.items()]
            elif isinstance(value, dict):
                flag = {"orders": "--order", "missing_values": "--missing-in"}.get(name, flag)
                flags += [[flag, column, *items] for column, items in value.items()]
            elif isinstance(value, bool) and name != "target_value":
                flags.append([flag if value else "--month-first" if name == "day_first" else f"--no-{flag[2:]}"])
            else:
                flags.append([flag, *(value if isinstance(value, list) else ["tab" if value == "\t" else value])])
        words = [label(word) for flag in flags for word in flag[1:]]
        if self.settings.graph or any(not word.isprintable() or re.match(r"-(?![\d.]+$)", word) for word in words):
            flags = [["--settings", FILE_NAME]]
        path = f"./{file}" if file.startswith("-") else file
        return shlex.join(
            [
                "causal-rules",
                "analyze" if rules else "segments",
                path,
                *(label(word) for flag in flags for word in flag),
            ]
        )


def _plain(value: Any) -> Any:
    """The same in JSON's types. Anything else, such as a date, becomes the text that stands for it."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else label(value)


def _changed(options: Settings | ReadOptions | SegmentChoices) -> dict[str, Any]:
    defaults = {
        one.name: one.default if one.default_factory is MISSING else one.default_factory() for one in fields(options)
    }
    return _plain({name: value for name, value in vars(options).items() if value != defaults[name]})


def _build(kind: Any, values: Any) -> Any:
    if not isinstance(values, dict):
        raise InputError(
            "The settings file is damaged: its settings, reading options and segments must be JSON objects."
        )
    known = {one.name: one.default is MISSING and one.default_factory is MISSING for one in fields(kind)}
    if unknown := [name for name in values if name not in known]:
        raise InputError(f"The settings file has an unknown entry, {unknown[0]!r}. The entries are {', '.join(known)}.")
    if absent := [name for name, required in known.items() if required and name not in values]:
        raise InputError(f"The settings file has no {absent[0]}. Add it.")
    return kind(**values)
