"""Is x independent of y, given other columns?"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass
from functools import partial

import pandas as pd

from causal_core.errors import InputError
from causal_core.graphs.chi_square import chi_square_test
from causal_core.graphs.claims import Independence, Significance
from causal_core.graphs.columns import CodedRows, encode
from causal_core.graphs.dag import name_list
from causal_core.graphs.fisher_z import fisher_z_test, require_numbers

Test = Callable[[CodedRows, Independence], Significance]

METHOD_LABELS = {"chi2": "χ²", "g2": "G²", "fisher_z": "Fisher's z"}
_TESTS: dict[str, Test] = {
    "chi2": partial(chi_square_test, likelihood_ratio=False),
    "g2": partial(chi_square_test, likelihood_ratio=True),
    "fisher_z": fisher_z_test,
}


@dataclass(frozen=True, kw_only=True)
class IndependenceResult(Significance):
    claim: Independence
    method: str
    alpha: float  # the level at which `sentence` judges the claim

    @property
    def sentence(self) -> str:
        if not self.testable:
            return " ".join([f"Whether {self.claim} is untestable.", *self.notes])
        verdict = "contradict" if self.p_value <= self.alpha else "do not contradict"
        p_value = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        figures = f"{METHOD_LABELS[self.method]} = {self.statistic:,.2f}, {p_value}, {self.rows:,} rows"
        return " ".join([f"The data {verdict} the claim that {self.claim} ({figures}).", *self.notes])


def independence_test(
    data: pd.DataFrame,
    x: Hashable,
    y: Hashable,
    given: Iterable[Hashable] = (),
    *,
    method: str = "chi2",
    alpha: float = 0.05,
    counts: Hashable | None = None,
) -> IndependenceResult:
    """Test the claim that x and y are independent among rows that agree on `given`.

    `method` is "chi2", "g2" or "fisher_z". `counts` names a column that says how many rows each line stands for.
    Rows that miss one of the columns are left out. If the data cannot test the claim, `p_value` is NaN.
    """
    test = choose_test(method)
    require_level(alpha)
    claim = Independence(x, y, tuple(name_list(given)))
    if x == y or x in claim.given or y in claim.given:
        raise InputError(f"{y if y in claim.given else x!r} is named twice. x, y and given must be different columns.")
    sample = encode(data, [x, y, *claim.given], counts)
    if method == "fisher_z":
        require_numbers([sample.columns[x], sample.columns[y]])
    return IndependenceResult(**asdict(test(sample, claim)), claim=claim, method=method, alpha=alpha)


def choose_test(method: str) -> Test:
    if method not in _TESTS:
        raise InputError(f"method must be one of {', '.join(map(repr, _TESTS))}, not {method!r}.")
    return _TESTS[method]


def require_level(alpha: float) -> None:
    if not (isinstance(alpha, float) and 0 < alpha < 1):
        raise InputError(f"alpha must be a number between 0 and 1, such as 0.05, not {alpha!r}.")
