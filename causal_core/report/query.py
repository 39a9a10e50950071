"""Which rules a search asks for. `month = mar` means that very condition; other words may be anywhere in a rule."""

import re
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..result.answer import Answer
from ..rules.language import Language
from ..wording import Quote, listing

_OPERATOR = re.compile(r"\s*(<=|>=|==?|<|>)\s*")


@dataclass(frozen=True)
class Matches:
    found: np.ndarray  # for each rule of the language
    exact: np.ndarray  # the rules that have the conditions asked for, and no others


def search(language: Language, query: str) -> Matches:
    # A name or a value may itself hold an ampersand.
    clauses = [query] if _squeezed(query) in map(_squeezed, language.conditions) else query.split("&")
    conditions = [clause for clause in clauses if _OPERATOR.search(clause)]
    found = np.ones(language.size, bool)
    for word in " ".join(clause for clause in clauses if clause not in conditions).split():
        found &= _mask(pc.match_substring(language.texts, word, ignore_case=True))
    if conditions:
        joint = pa.scalar(" & ", pa.large_string())
        framed = pc.binary_join_element_wise(joint, language.texts, joint, pa.scalar("", pa.large_string()))
        for clause in conditions:
            having = (_mask(pc.match_substring(framed, f" & {one} & ")) for one in _meant(language, clause))
            found &= reduce(np.logical_or, having, np.zeros_like(found))
    return Matches(found, found & (language.lengths == len(conditions)))


def _meant(language: Language, clause: str) -> list[str]:
    """The condition that was typed; or else those of which it is a start, with part of the column's name."""
    if same := [one for one in language.conditions if _squeezed(one) == _squeezed(clause)]:
        return same
    name, operator, value = _OPERATOR.split(_squeezed(clause), maxsplit=1)
    start = "" if value[-1:].isdigit() else ".*"  # 4 is not the start of 45
    pattern = re.compile(f".*{re.escape(name)}.*(?<![<>]){re.escape(operator)}{re.escape(value)}{start}")
    return [one for one in language.conditions if pattern.fullmatch(_squeezed(one))]


def _conditions_near(language: Language, query: str) -> list[str]:
    """The conditions on the columns that a search names."""
    names = {_OPERATOR.split(_squeezed(clause))[0] for clause in query.split("&") if _OPERATOR.search(clause)}
    return [one for one in language.conditions if _OPERATOR.split(_squeezed(one))[0] in names]


def _squeezed(text: str) -> str:
    return _OPERATOR.sub(r"\1", " ".join(text.lower().split())).replace("==", "=")


def _mask(matches: pa.Array) -> np.ndarray:
    return matches.to_numpy(zero_copy_only=False)


def about_search(result: Answer, query: str, quote: Quote = str) -> str:
    """Why a search does not show what it asks for, if that is so."""
    if not query.strip():
        return ""
    matches, language = search(result.language, query), result.language
    hidden = matches.found.copy()
    hidden[result.lists[0].rules] = False
    advice = f"hidden by the minimum support of {100 * result.settings.min_support:g}%"
    if (asked := np.flatnonzero(hidden & matches.exact)).size:
        return f"{quote(language.texts[asked[0]].as_py())} is {advice}: too few rows are on one side of it."
    if hidden.any() and (hidden == matches.found).all():
        return f"Every rule that matches is {advice}."
    if not matches.found.any() and (near := _conditions_near(language, query)):
        return f"No rule matches. The search tried {listing(near, quote, 12)}."
    return ""
