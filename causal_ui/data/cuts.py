"""Typing cut points. What is typed is either used exactly, or refused with the reason."""

import re
from typing import Any

import streamlit as st

from causal_core import InputError
from causal_core.table.coding import by_cuts
from causal_core.table.profile import Profile
from causal_core.table.values import label

from ..state import showing, workspace
from ..text import escape
from .choices import treat


def parse_cuts(text: str, profile: Profile) -> list[Any]:
    if profile.kind == "number":
        pieces = re.split(r"[;\s]+|,(?!\d)", text.replace("−", "-"))
        return sorted({_number(piece) for piece in pieces if piece})
    pieces = re.split(r";|, " if profile.kind == "date" else ";", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _number(text: str) -> float:
    if "," in text:
        raise InputError(
            f"{text} could be one number or more. Write decimals with a point, as in 2.5, no commas inside "
            "a number, and a semicolon between cuts, as in 2; 5."
        )
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", text, re.IGNORECASE):
        raise InputError(f"{text} is not a number. Write cuts as in 0; 2.5; 1000.")
    return int(number) if (number := float(text)).is_integer() else number


def ask_for_cuts(title: str, profile: Profile, otherwise: str) -> None:
    space, name = workspace(), profile.name
    in_use = "; ".join(map(label, space.choices["cuts"].get(name, ())))

    def typed(text: str) -> None:
        try:
            treat(space.choices, "cuts", name, _checked(text, profile))
            space.drafts.pop(("cuts", name), None)
        except InputError:
            space.drafts["cuts", name] = text

    draft = space.drafts.get(("cuts", name), in_use)
    text = draft if isinstance(draft, str) else "; ".join(map(label, draft))
    hint = "Separate them by semicolons, and press Enter. A cut at 5 parts the values up to 5 from those above."
    st.text_input(title, placeholder=otherwise, help=hint, **showing(title, text, typed))
    try:
        _checked(text, profile)
    except InputError as error:
        state = f"Not used. {error} In use: {in_use or otherwise.lower()}." if text != in_use else str(error)
        st.warning(escape(state), icon=":material/warning:")


def _checked(text: str, profile: Profile) -> list[Any]:
    if (cuts := parse_cuts(text, profile)) and len(kept := by_cuts(profile, cuts).labels) < len(set(cuts)):
        raise InputError(f"Not every cut parts some rows from others. These do: {'; '.join(kept)}.")
    return cuts
