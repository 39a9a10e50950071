"""The table of a search for segments: the treatment and the traits as levers, and the traits as confounders too.

A trait that sways who gets the action would bias the effects of its own segments, even if it left the overall effect
alone. So every trait is adjusted for, which in an experiment only adds precision.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from ..errors import Caution, InputError, require_columns
from ..graphs import controls_for, descendants
from ..settings import Settings
from ..table.batch import Batch
from ..table.codebook import make_codebook
from ..table.encode import EncodedTable, encode
from ..table.roles import code_actionable
from ..table.sources import Source
from ..wording import listing
from .choices import SegmentChoices

UNBALANCED = 1e-5  # a p-value


def encode_with_traits(source: Source, settings: Settings, choices: SegmentChoices) -> tuple[EncodedTable, Settings]:
    """The table, whose first lever is the treatment, and the settings to adjust it by."""
    require_columns([*settings.named_columns, *choices.segments], source.columns)
    for role, name in (("counts", settings.counts), ("weights", settings.weights)):
        if name is not None and name in choices.segments:
            raise InputError(f"{name!r} holds the {role}, so it cannot be a trait to segment by.")
    confounders, notes = _by_graph(source, settings, choices) if settings.graph else (settings.confounders, [])
    is_confounded = bool(confounders) and not settings.randomized
    adjusting = replace(
        settings,
        confounders=tuple(dict.fromkeys([*confounders, *choices.segments])),
        # A trait's cuts say where its segments may end. It is adjusted for as finely as ever.
        cuts={name: cuts for name, cuts in settings.cuts.items() if name not in choices.segments},
        missing_confounders=settings.missing_confounders if is_confounded else "level",
    )
    codebook = make_codebook(source, adjusting)
    coded = [code_actionable(codebook.profiles[name], settings.cuts.get(name)) for name in choices.segments]
    said, traits = [note for _, own in coded for note in own], [coding for coding, _ in coded if coding]
    if not traits:
        raise InputError(f"No trait can make segments. {' '.join(said)} Choose other traits.")
    codebook = replace(codebook, actionable=(*codebook.actionable, *traits), notes=(*codebook.notes, *said, *notes))
    table = encode(codebook)
    if settings.randomized and table.units is None:
        table = replace(table, notes=(*table.notes, *_unbalanced(table)))
    return table, adjusting


def _unbalanced(table: EncodedTable) -> list[str]:
    """In an experiment, a trait that differs between the arms was most likely measured after the action."""
    treatment, *traits = table.actionable
    cells = table.batches.total(partial(_by_arm, treatment.size, max(one.size for one in traits) + 1), light=True)
    late = []
    for trait, counts in zip(traits, cells, strict=True):
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        freedom = np.prod([np.count_nonzero(expected.any(axis=axis)) - 1 for axis in (0, 1)])
        if chdtrc(freedom, ((counts - expected) ** 2 / np.maximum(expected, 1)).sum()) < UNBALANCED:
            late.append(trait.name)
    return [
        Caution(
            f"The values of {treatment.name} were said to be assigned at random, yet their rows differ in "
            f"{listing(late)}. A trait that is measured after the action makes every number here wrong: leave it out."
        )
    ] * bool(late)


def _by_arm(arms: int, size: int, batch: Batch) -> np.ndarray:
    """Traits × arms × codes."""
    first = batch.actionable[0].astype(np.intp) * size
    counts = [np.bincount(first + codes, batch.rows, (arms + 1) * size) for codes in batch.actionable[1:]]
    return np.reshape(counts, (-1, arms + 1, size))[:, :arms].astype(float)


def _by_graph(source: Source, settings: Settings, choices: SegmentChoices) -> tuple[tuple[Hashable, ...], list[str]]:
    assert settings.graph
    columns = [name for name in source.columns if name not in (settings.counts, settings.weights)]
    treatment, traits = choices.treatment, choices.segments
    for cause in (treatment, settings.target):
        if late := [name for name in descendants(settings.graph, columns, cause) if name in traits]:
            raise InputError(
                f"By the graph, {late[0]!r} is a consequence of {cause!r}. It is not known when the action is chosen, "
                "and comparing within its values would bias the effect. Leave it out of the traits."
            )
    named = list(dict.fromkeys([*settings.confounders, *traits]))
    valid = controls_for(settings.graph, columns, settings.target, [treatment], named)[treatment].confounders
    notes: list[str] = []
    if harmful := [name for name in traits if name not in valid]:
        warning = f"By the graph, comparing within values of {listing(harmful)} can bias the effect of {treatment}."
        notes.append(Caution(f"{warning} Leave such traits out."))
    confounders = tuple(name for name in valid if name in settings.confounders or name not in traits)
    if set(confounders) != set(settings.confounders):
        notes.append(f"By the graph, the effect of {treatment} is adjusted for {listing(valid, most=8) or 'nothing'}.")
    return confounders, notes
