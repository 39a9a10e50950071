from causal_core.adjustment.choose import adjust
from causal_core.settings import Settings
from causal_core.table.codebook import make_codebook
from causal_core.table.encode import encode


def encoded(table, **options):
    """With y as the target, in its own units if it is a number, and the columns z… as confounders."""
    choices = {"target": "y", "confounders": [name for name in table if name.startswith("z")]} | options
    settings = Settings.for_columns(table.columns, **choices)
    return encode(make_codebook(table, settings)), settings


def adjusted(table, **options):
    """The encoded table, its only batch, and the adjustment."""
    coded, settings = encoded(table, **options)
    adjustment = adjust(coded, coded.target.in_own_units(), coded.confounders, settings)
    (batch,) = adjustment.batches.pieces()
    return coded, batch, adjustment
