"""What selection needs from the rows. It is remembered, so that a new δ or family reuses it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ..families.exact.approximate import all_z_scores
from ..rules.tabulation import Tabulation
from .along import along
from .joined import Joined, Tests


@dataclass(frozen=True)
class Strengths:
    tabulation: Tabulation
    _joined: dict[tuple[int, ...], Joined | None] = field(default_factory=dict)
    _known: dict[Hashable, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def alone(self, rules: np.ndarray) -> np.ndarray:
        """Signed z-scores."""
        return self.tabulation.remember(all_z_scores)[rules]

    def along(self, rules: np.ndarray, finding: int) -> np.ndarray:
        return self._remembered(finding, rules, partial(along, self.tabulation, finding))

    def joined_by(self, kept: tuple[int, ...]) -> Joined | None:
        if kept not in self._joined:
            self._joined[kept] = Joined.of(self.tabulation, kept)
        return self._joined[kept]

    def given(self, joined: Joined, tests: Tests) -> np.ndarray:
        kept = joined.kept
        shape = self.tabulation.language.size, len(kept) + 1, 1 << len(kept)
        numbers = np.ravel_multi_index(tests, shape)
        return self._remembered(kept, numbers, lambda new: joined.z_scores(Tests(*np.unravel_index(new, shape))))

    def _remembered(self, key: Hashable, asked: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if key not in self._known:
            self._known[key] = asked, (values := compute(asked))
            return values
        known, values = self._known[key]
        places = pd.Index(known).get_indexer(asked)
        if len(new := asked[places < 0]):
            places[places < 0] = len(known) + np.arange(len(new))
            self._known[key] = known, values = np.append(known, new), np.append(values, compute(new))
        return values[places]

    @property
    def is_large(self) -> bool:
        held = sum(len(known) for known, _ in list(self._known.values()))
        held += sum(len(joined.crossing.keys) for joined in list(self._joined.values()) if joined)
        return len(self._known) > 500 or held > 2_000_000
