"""The first pass over a text column: gather, in bounded memory, the evidence that settles its type."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.reading import cells
from causal_core.reading.missing import NON_ANSWERS, Extremes, MissingRule
from causal_core.reading.options import ReadOptions

MAX_LEVELS = 10_000  # with more distinct texts than this, a column is not made of categories


@dataclass
class Rivals[Way: (str, bool)]:
    """Evidence between two ways to read a text: by decimal mark, or by the place of the day."""

    ways: tuple[Way, ...]
    rows: int = 0  # that some way can read
    proof: dict[Way, str] = field(default_factory=dict)  # a text that only this way can read
    doubt: str | None = None  # a text that the two ways read differently

    def add(self, texts: pa.Array, counts: np.ndarray, readings: list[np.ndarray]) -> np.ndarray:
        """Take in what each way makes of the texts, and return which of them could be read."""
        read = [~pd.isna(reading) for reading in readings]
        for way, own, other in zip(self.ways, read, reversed(read), strict=True):
            if example := _first(texts, own & ~other):
                self.proof.setdefault(way, example)
        self.doubt = self.doubt or _first(texts, read[0] & read[-1] & (readings[0] != readings[-1]))
        self.rows += int(counts[read[0] | read[-1]].sum())
        return read[0] | read[-1]


class TextTally:
    """Counts a column's distinct texts and examines each once. Past MAX_LEVELS it examines chunks as they come."""

    def __init__(self, options: ReadOptions, rule: MissingRule, *, keep_as_text: bool, expects_point: bool) -> None:
        self.options = options
        self.rule = rule
        self.expects_point = expects_point
        self.keep_as_text = keep_as_text
        self.texts: pa.Array | None = pa.array([], pa.string())  # distinct and as written; None once too many
        self.counts = np.zeros(0, np.int64)
        self.rows = 0
        self.blanks = 0
        self.markers: Counter[str] = Counter()  # the texts that are missing if the rest are numbers or dates
        self.stray_rows = 0  # neither number, date nor marker
        self.strays: list[str] = []

        self.numbers = Rivals((options.decimal,) if options.decimal else (".", ","))
        self.extremes = {mark: Extremes(rule) for mark in self.numbers.ways}
        self.fractional: set[str] = set()  # the decimal marks under which some number is not whole
        self.has_share = False  # some number without a unit lies between 0 and 1
        self.units: set[str] = set()
        self.code: str | None = None
        self.comma_rows = 0

        self.dates = Rivals((True, False) if options.day_first is None else (options.day_first,))
        self.date: str | None = None
        self.lacks_century = False

        self.duration_rows = 0  # they count as strays too
        self.counts_days = False

    def add(self, texts: pa.Array) -> None:
        self.rows += len(texts)
        self.blanks += texts.null_count
        texts = texts.drop_null()
        if self.texts is None:
            self._examine(texts, np.ones(len(texts), np.int64))
            return
        found, counts = pc.value_counts(texts).flatten()
        merged = pa.concat_arrays([self.texts, found.cast(pa.string())]).dictionary_encode()
        weights = np.concatenate([self.counts, counts.to_numpy()])
        self.texts, self.counts = merged.dictionary, np.bincount(merged.indices.to_numpy(), weights).astype(np.int64)
        if len(self.texts) > MAX_LEVELS:
            self.finish()
            self.texts, self.counts = None, self.counts[:0].copy()

    def finish(self) -> None:
        """Examine the texts counted so far. Call it once, after the last chunk."""
        if self.texts is not None:
            self._examine(self.texts, self.counts)

    def of_texts(self, texts: pa.Array) -> TextTally:
        """The finished tally that this column would have with other texts in place of its own."""
        other = TextTally(self.options, self.rule, keep_as_text=self.keep_as_text, expects_point=self.expects_point)
        other.texts, other.counts, other.rows = texts, self.counts, self.rows
        other.finish()
        return other

    def is_marker(self, texts: pa.Array) -> np.ndarray:
        listed = cells.is_in(texts, *self.rule.listed)
        return listed | cells.is_marker(texts) if self.rule.markers else listed

    def _examine(self, texts: pa.Array, counts: np.ndarray) -> None:
        if self.keep_as_text or self.stray_rows > MAX_LEVELS + self.numbers.rows + self.dates.rows + self.duration_rows:
            texts = pc.utf8_trim(texts.cast(pa.string()), cells.SPACES)
            self._add_markers(texts, counts, cells.is_in(texts, *self.rule.listed, *NON_ANSWERS))
            return
        if not self.rule.listed and self._add_plain_numbers(texts, counts):
            return
        texts = cells.tidy(texts)
        blank, marker = cells.flags(texts.is_null()), self.is_marker(texts)
        self.blanks += int(counts[blank].sum())
        self._add_markers(texts, counts, marker)
        texts, counts = texts.filter(~blank & ~marker), counts[~blank & ~marker]
        if not len(texts) or self._add_plain_numbers(texts, counts):
            return
        self._count_commas(texts, counts)
        if pc.any(pc.match_substring_regex(texts, r"(?i)\d|^[-+]?inf")).as_py():
            for take in (self._add_numbers, self._add_dates):
                if len(texts):
                    left = ~take(texts, counts)
                    texts, counts = texts.filter(left), counts[left]
            if (duration := cells.is_duration(texts)).any():
                self.duration_rows += int(counts[duration].sum())
                self.counts_days = self.counts_days or cells.holds(texts, "d")
        self.stray_rows += int(counts.sum())
        self.strays = list(dict.fromkeys(self.strays + pc.unique(texts)[:3].to_pylist()))[:3]

    def _add_markers(self, texts: pa.Array, counts: np.ndarray, marker: np.ndarray) -> None:
        found = texts.filter(marker).dictionary_encode()
        totals = np.bincount(found.indices.to_numpy(), counts[marker]).astype(np.int64)
        self.markers.update(dict(zip(found.dictionary.to_pylist(), totals.tolist(), strict=True)))

    def _count_commas(self, texts: pa.Array, counts: np.ndarray) -> None:
        if self.expects_point and cells.holds(texts, ","):
            self.comma_rows += int(counts[cells.flags(pc.match_substring(texts, ","))].sum())

    def _add_plain_numbers(self, texts: pa.Array, counts: np.ndarray) -> bool:
        """The quick way, for numbers as programs write them, unless they leave the decimal mark in doubt."""
        evidence = self.numbers
        for mark in list(evidence.proof) or evidence.ways:
            if (numbers := cells.plain_numbers(texts, mark)) is None:
                continue
            if not evidence.proof and len(evidence.ways) > 1 and cells.holds(texts, mark):
                if not (example := _first(texts, cells.proves_decimal(texts, mark))):
                    return False
                evidence.proof[mark] = example
            evidence.rows += int(counts.sum())
            self._count_commas(texts, counts)
            self._describe(texts, counts, numbers, {""}, marks=evidence.ways)
            return True
        return False

    def _add_numbers(self, texts: pa.Array, counts: np.ndarray) -> np.ndarray:
        readings = []
        for mark in self.numbers.ways:
            numbers, units = cells.read_numbers(texts, mark)
            self._describe(texts, counts, numbers, units, marks=(mark,))
            readings.append(numbers)
        return self.numbers.add(texts, counts, readings)

    def _describe(
        self, texts: pa.Array, counts: np.ndarray, numbers: np.ndarray, units: set[str], marks: tuple[str, ...]
    ) -> None:
        for mark in marks:
            self.extremes[mark].add(numbers, counts)
        self.units = set(sorted(self.units | units)[:4])
        self.code = self.code or _first(texts, cells.is_code(texts, numbers))
        if ((numbers > np.floor(numbers)) | (np.abs(numbers) >= 2**53)).any():
            self.fractional.update(marks)
        if "" in units and not self.has_share and (share := (numbers > 0) & (numbers < 1)).any():
            self.has_share = not pc.all(pc.ends_with(texts.filter(share), "%")).as_py()

    def _add_dates(self, texts: pa.Array, counts: np.ndarray) -> np.ndarray:
        read = self.dates.add(texts, counts, [cells.read_dates(texts, day_first=way) for way in self.dates.ways])
        self.date = self.date or _first(texts, read)
        self.lacks_century = self.lacks_century or cells.lacks_century(texts.filter(read))
        return read


def _first(texts: pa.Array, mask: np.ndarray) -> str | None:
    return texts[int(mask.argmax())].as_py() if mask.any() else None
