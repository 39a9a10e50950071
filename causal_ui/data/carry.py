"""Choices follow a table when it is read again, or uploaded in a new version, as far as they still apply."""

import re
from collections.abc import Hashable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from causal_core import InputError
from causal_core.explore.overview import Profiles, as_chosen, target_values
from causal_core.table.coding import by_cuts, matching
from causal_core.table.roles import telling_value
from causal_core.table.values import label
from causal_core.wording import listing

from ..state import Workspace
from .choices import BY_COLUMN, LISTS, SINGLES, roles_by_column

MAX_MEMOS = 20
MOST_LEVELS_TO_RESPELL = 1000


@dataclass(frozen=True)
class Memo:
    """An upload's choices, without its data."""

    title: str
    columns: tuple[Hashable, ...]
    choices: dict[str, Any]
    graph: str
    follow_graph: bool
    graph_questions: dict[str, Any]
    segments: dict[str, Any]
    drafts: dict[tuple[str, Hashable], Any]
    roles_are_a_guess: bool
    roles_are_untouched: bool

    @staticmethod
    def of(space: Workspace) -> Memo:
        dataset, own = space.dataset, space.copy()
        untouched = space.roles_are_a_guess and all(
            space.choices[role] == guess for role, guess in dataset.choices.items()
        )
        columns = tuple(dataset.frame.columns)
        return Memo(
            dataset.title,
            columns,
            own.choices,
            own.graph,
            own.follow_graph,
            own.graph_questions,
            own.segments,
            own.drafts,
            space.roles_are_a_guess,
            untouched,
        )


def with_latest(memos: Iterable[Memo], spaces: Iterable[Workspace]) -> tuple[Memo, ...]:
    """One memo for each file's name and columns, the latest last."""
    everyone = [*memos, *(Memo.of(space) for space in spaces if space.upload)]
    latest: dict[Any, Memo] = {}
    for memo in everyone:
        latest.pop((memo.title, memo.columns), None)
        latest[memo.title, memo.columns] = memo
    return tuple(latest.values())[-MAX_MEMOS:]


def best_match(memos: Iterable[Memo], title: str, columns: Iterable[Hashable]) -> Memo | None:
    """The latest that has most of its columns in common with a table, and its target. One of the same name first."""
    names = set(columns)
    related = [
        memo
        for memo in memos
        if len(names & set(memo.columns)) > len(names | set(memo.columns)) / 2
        and memo.choices["target"] in (None, *names)
    ]
    return max(reversed(related), key=lambda memo: memo.title == title, default=None)


def respelled(memo: Memo, old: pd.DataFrame, new: pd.DataFrame) -> Memo:
    """For the same cells, read in another way: columns and levels keep their places, though not their spelling."""
    names = dict(zip(old.columns, new.columns, strict=True))

    def level(column: Hashable, value: Any) -> Any:
        if len(old) != len(new) or old[column].nunique() > MOST_LEVELS_TO_RESPELL:
            return value
        firsts = ~old[column].duplicated().to_numpy()
        pairs = zip(old[column][firsts], new[names[column]][firsts], strict=True)
        return next((now for was, now in pairs if isinstance(now, str) and was == value), value)

    def baseline(column: Hashable, given: Any) -> Any:
        """A page gives it as a rule, and a settings file may give the bare level."""
        if str(given).startswith(f"{column} = "):
            return f"{names[column]} = {level(column, given.removeprefix(f'{column} = '))}"
        return level(column, given)

    choices = dict(memo.choices)
    if choices["target"] is not None:
        choices["target_value"] = level(choices["target"], choices["target_value"])
    choices["orders"] = {name: [level(name, one) for one in order] for name, order in choices["orders"].items()}
    choices["baseline"] = {name: baseline(name, one) for name, one in choices["baseline"].items()}
    choices |= {key: names.get(choices[key], choices[key]) for key in SINGLES}
    choices |= {key: [names[name] for name in choices[key]] for key in LISTS}
    choices |= {key: {names[name]: value for name, value in choices[key].items()} for key in BY_COLUMN}
    written = "|".join(re.escape(str(name)) for name in sorted(names, key=lambda name: -len(str(name))))
    graph = re.sub(rf"(?<!\w)({written})(?!\w)", lambda found: str(names[found[0]]), memo.graph)
    drafts = {(key, names[name]): draft for (key, name), draft in memo.drafts.items()}
    segments = memo.segments if old.columns.equals(new.columns) else {}
    return replace(memo, columns=tuple(new.columns), choices=choices, graph=graph, segments=segments, drafts=drafts)


def carry_over(memo: Memo, space: Workspace, profiles: Profiles) -> None:
    """Give a new table the choices that apply to it, and a remark on those that do not."""
    choices = deepcopy(memo.choices)
    gone = [name for name in memo.columns if name not in profiles]
    had_roles = [name for name in gone if name in roles_by_column(choices)]
    choices |= {key: None for key in SINGLES if choices[key] in gone}
    choices |= {key: [name for name in choices[key] if name in profiles] for key in LISTS}
    choices |= {key: {name: value for name, value in choices[key].items() if name in profiles} for key in BY_COLUMN}
    if memo.title != space.dataset.title:
        choices["randomized"] = False  # a fact about one study, which its columns do not show
    if memo.roles_are_untouched:
        choices |= deepcopy(space.dataset.choices)  # the new guess
    space.choices, space.graph, space.roles_are_a_guess = choices, memo.graph, memo.roles_are_a_guess
    space.follow_graph, space.graph_questions = memo.follow_graph, deepcopy(memo.graph_questions)
    space.segments = {} if gone else deepcopy(memo.segments)
    space.drafts = {key: draft for key, draft in memo.drafts.items() if key[1] in profiles}
    unfit = _set_aside_what_does_not_fit(space, profiles)

    added = [] if memo.roles_are_untouched else [name for name in profiles if name not in memo.columns]
    remarks = {
        f"No longer in the table: {listing(had_roles)}.": had_roles and not memo.roles_are_untouched,
        f"New, and not used yet: {listing(added)}.": added,
        f"Set aside, as the values are now different: {listing(unfit)}.": unfit,
    }
    said = [remark for remark, applies in remarks.items() if applies]
    if said or not memo.roles_are_untouched:
        space.remark = " ".join([f"Your choices for {memo.title} were kept.", *said])


def _set_aside_what_does_not_fit(space: Workspace, profiles: Profiles) -> list[str]:
    """Cuts and orders that do not fit wait as drafts, and come back when the column is read as before."""
    choices, frame, unfit = space.choices, space.dataset.frame, []
    for key in ("orders", "cuts"):
        drafts = {
            name: draft for (kind, name), draft in space.drafts.items() if kind == key and not isinstance(draft, str)
        }
        for name, values in (drafts | choices[key]).items():
            was_in_use, trial = name in choices[key], choices | {key: choices[key] | {name: values}}
            try:
                profile = as_chosen(frame, profiles[name], trial)
                if key == "cuts":
                    by_cuts(profile, values)
            except InputError:
                choices[key].pop(name, None)
                space.drafts[key, name] = values
                unfit += [f"the {'order' if key == 'orders' else 'cut points'} of {name}"] * was_in_use
            else:
                choices[key][name] = values
                if not was_in_use:
                    del space.drafts[key, name]
    target, wanted = choices["target"], choices["target_value"]
    values = [] if target is None or wanted is None else target_values(frame, profiles[target], choices)
    if values and not matching(wanted, values):
        unfit.append(f"the target value {label(wanted)}")
        choices["target_value"] = telling_value(profiles[target])
    return unfit
