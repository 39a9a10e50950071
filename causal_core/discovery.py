"""The entry point: from a table to rules."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from plotly.graph_objects import Figure

from .errors import InputError
from .graphs import as_graph_text
from .report import charts, report, sentences
from .report.ranking import Ranking
from .result.answer import Answer
from .result.detail import Detail
from .runtime.progress import Listener, reporting
from .search.detail import detail
from .search.search import Search
from .settings import KNOBS, Settings
from .table.codebook import Codebook, make_codebook
from .table.sources import open_source


@dataclass(frozen=True, eq=False, repr=False)
class Result(Answer):
    """An answer that can show itself, and go back to its table for more.

    `effects` compares each level of each lever with its baseline, `findings` are the levers and combinations that
    matter, and `rules` tests every rule against all other rows. A pickled copy keeps all that, but not the table.
    """

    _search: Search | None

    @staticmethod
    def of(search: Search, settings: Settings) -> Result:
        answer = search.answer(settings)
        return Result(**{one.name: getattr(answer, one.name) for one in fields(Answer)}, _search=search)

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(Answer)} | {"_search": None}

    def _with_table(self, wanted: str) -> Search:
        if self._search is None:
            raise InputError(f"A pickled result holds none of the table, which {wanted} needs. Call discover again.")
        return self._search

    def retune(self, *, progress: Listener | None = None, **knobs: Any) -> Result:
        """What a fresh call with these knobs would return, redoing only the work that the change needs."""
        if unknown := [name for name in knobs if name not in KNOBS]:
            raise InputError(f"retune can change {', '.join(KNOBS)}. To change {unknown[0]}, call discover again.")
        with reporting(progress):
            return Result.of(self._with_table("retune"), replace(self.settings, **knobs))

    def detail(
        self, rule: str | Sequence[str], target_value: Any = None, *, progress: Listener | None = None
    ) -> Detail:
        """Everything about one rule of the searched language, given as its text or as a list of conditions."""
        with reporting(progress):
            return detail(self, self._with_table("detail").work(self.settings), rule, target_value)

    def plot(self, top: int = 15) -> Figure:
        """The strongest rules' intervals against their null expectations."""
        return charts.interval_chart(self, Ranking.of(self).rows(slice(top)))

    def to_html(self) -> str:
        """A report in one file, which opens offline."""
        return report.report(self)

    def __repr__(self) -> str:
        return sentences.summary(self)

    def _repr_html_(self) -> str:
        return report.summary_html(self)


def discover(
    data: Any,
    target: Hashable,
    actionable: Iterable[Hashable] | None = None,
    confounders: Iterable[Hashable] = (),
    *,
    target_value: Any = None,
    counts: Hashable | None = None,
    cuts: Mapping[Any, Iterable[Any]] | None = None,
    nominal: Iterable[Hashable] = (),
    orders: Mapping[Any, Iterable[Any]] | None = None,
    strata: str = "auto",
    missing_confounders: str = "drop",
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    baseline: Mapping[Any, Any] | None = None,
    hold_others: bool = True,
    graph: Any = None,
    randomized: bool = False,
    family: str = "auto",
    bound: str = "basic",
    delta: float = 0.05,
    n_trials: int = 1000,
    min_support: float = 0.01,
    max_length: int = 2,
    seed: int = 0,
    progress: Listener | None = None,
) -> Result:
    """Find what each lever does to the target against its baseline, and test every rule on the levers.

    With probability 1 − δ, no rule that is independent of the target is called significant, the normal baseline aside;
    effects and findings have a δ of their own. They are causal only if the confounders meet the back-door criterion.
    The Rademacher families follow Donolato, "Investigation of the Usage of Rademacher Averages for Causal Rule
    Discovery" (Padova, 2023).

    Args:
        data: A pandas, Polars or Dask frame, or the path of a file or folder to stream.
        target: The column to explain. A number with many values is analysed in its own units.
        actionable: The levers, from which rules are built; by default, all that have no other role.
        confounders: The columns to adjust for.
        target_value: The value that rules raise or lower; by default, every value.
        counts: A column that says how many rows each line stands for.
        cuts: Cut points by column, such as {"age": [40, 65]}.
        nominal: Columns whose numbers are names.
        orders: The order of a column's names, such as {"dose": ["low", "medium", "high"]}.
        strata: "auto", or "exact" to insist on exact combinations of the confounders.
        missing_confounders: "drop" the rows that lack one that matters, or make a blank a "level".
        cluster: The column that tells repeated units apart; False if rows are independent; by default, look for one.
        weights: A column of sampling weights.
        baseline: What a lever's other levels are compared with, such as {"treatment": "placebo"}.
        hold_others: Whether a lever's effect holds the other levers fixed.
        graph: A causal graph, as text or pairs. Each lever is adjusted for what it calls for, and not for descendants.
        randomized: The levers were assigned at random, so that the sentences may say "raises".
        family: How rules are tested: "auto", "exact", "robust", "ratio" (F_R), "four" (F₄), "effect" (F_e) or "normal".
        bound: "basic" or "variance", for the Rademacher families.
        delta: The chance δ of any false rule.
        n_trials: Monte-Carlo trials, for the Rademacher families.
        min_support: The least share of the rows on each side of a reported rule.
        max_length: The most conditions in a rule.
        seed: Fixes the random signs.
        progress: Called with (fraction of the stage done, name of the stage). An exception from it stops the search.

    In the fork X ← Z → Y, X and Y go together until Z is adjusted for:

    >>> from causal_core import simulate
    >>> rules = discover(simulate("fork", rows=2000), "Y", ["X"], ["Z"], target_value=1).rules
    >>> rules.groupby("adjusted").significant.any().to_dict()
    {False: True, True: False}
    """
    arguments = {name: value for name, value in locals().items() if name not in ("data", "progress")}
    source = open_source(data)
    arguments["graph"] = None if graph is None else as_graph_text(graph)
    settings = Settings.for_columns(source.own_columns, **arguments)
    with reporting(progress):
        codebook = make_codebook(source, settings, default_levers=actionable is None)
        return run(codebook, codebook.settings)


def run(codebook: Codebook, settings: Settings) -> Result:
    """The rest of `discover`, for callers that count the rules first. Only knobs may differ from the codebook's."""
    return Result.of(Search(codebook, settings), settings)


def rules_only(data: Any, **choices: Any) -> Answer:
    """The test of every rule, with no effects or findings: for simulations that run many searches."""
    source = open_source(data)
    settings = Settings.for_columns(source.own_columns, **choices)
    codebook = make_codebook(source, settings, default_levers=choices.get("actionable") is None)
    return Search(codebook, codebook.settings).rules_only(codebook.settings)
