"""How large a search may be. Each limit is checked before the memory or time is spent."""

from .errors import InputError

MAX_LENGTH = 6
MAX_SEED = 2**63 - 1
MAX_TRIALS = 100_000
MAX_RULES = 2_000_000
MAX_RESULT_ROWS = 8_000_000  # rules × target values × adjusted or not
MAX_EFFECTS = 50_000  # levels of all levers × target values
MAX_TARGET_VALUES = 50
MAX_TOTAL_COUNT = 10_000_000_000
MAX_ACTIONS = 20  # levels of the treatment in a search for segments
LARGEST_NUMBER = 1e60  # of a target or a weight, whose powers are added up; beyond it, one counts as infinite
MAX_CUTS = 30
MAX_ROLE_COLUMNS = 2_000
MAX_STRATA = 100_000
MAX_RULE_STRATA = 1_000_000_000
MAX_MODEL_TERMS = 1_500
MAX_SIGN_SUMS = 500_000_000_000  # rules × strata × trials
MAX_SIGN_CELLS = 2_000_000  # of one set of columns, times the strata
MAX_ROW_WEIGHTS = 60_000_000  # rules × strata, for F_e


def refuse_above(limit: int, amount: int, what: str, advice: str) -> None:
    if amount > limit:
        raise InputError(f"This needs {amount:,} {what}, and the limit is {limit:,}. {advice}")
