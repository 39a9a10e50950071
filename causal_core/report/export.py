"""The table of rules as files. No cell of text can become a formula in a spreadsheet."""

import io
import json

import pandas as pd

from ..limits import refuse_above
from ..result.answer import Answer
from ..runtime.threads import slices
from ..table.values import label
from .guarantee import guarantee

EXCEL_ROWS = 1_048_575


def to_csv(rules: pd.DataFrame) -> str:
    """Text that starts like a formula gets a leading apostrophe."""
    texts = rules.select_dtypes(exclude=["number", "bool", "datetime"]).astype("str")
    return rules.assign(
        **{name: texts[name].str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True) for name in texts}
    ).to_csv(index=False, lineterminator="\n")


def to_json(result: Answer) -> str:
    """pandas's own JSON writer would round tiny p-values away."""

    def records(rows: pd.DataFrame) -> str:
        parts = (rows.iloc[part] for part in slices(len(rows), 10_000))
        lists = (part.astype(object).where(part.notna(), None).to_dict("records") for part in parts)
        return ", ".join(json.dumps(some, default=label)[1:-1] for some in lists)

    notes, findings, rules = json.dumps(result.notes), records(result.findings), records(result.rules)
    return f'{{"notes": {notes}, "findings": [{findings}], "rules": [{rules}]}}\n'


def to_excel(result: Answer) -> bytes:
    import xlsxwriter

    refuse_above(EXCEL_ROWS, len(result.rules), "rows in one Excel sheet", "Take the table as CSV.")
    notes = pd.DataFrame({"note": [*guarantee(result), *result.notes]})
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, table in (("Findings", result.findings), ("Rules", result.rules), ("Notes", notes)):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list(table.columns), book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, 0, 50)
            sheet.set_column(1, len(table.columns), 12)
            for column, (_, cells) in enumerate(table.items()):
                write = {"b": sheet.write_boolean, "i": sheet.write_number, "f": sheet.write_number}.get(
                    cells.dtype.kind
                )
                for row, cell in (
                    cells.reset_index(drop=True).replace([float("inf"), -float("inf")], None).dropna().items()
                ):
                    write(row + 1, column, cell) if write else sheet.write_string(row + 1, column, label(cell))
    return file.getvalue()
