"""Names that Markdown, HTML, Plotly, Graphviz, a shell or a spreadsheet would take for something else."""

import numpy as np
import pandas as pd

AWKWARD = [
    "![i](http://localhost:9/i.png) **b** :red[r] :smile: www.x.example",
    "<img src=x onerror=document.title='run'><b>b</b></script>",
    "$x^2$ %{y} `c` \\",
    'it\'s "so"; $(true)',
    "two\nlines \x1b[31m",
    "שלום עולם",
    "=1+1",
    "{=2+2}",
    "-x --> y",
]


def awkward_table(name, rows=400):
    """The name is in the columns' names and in their values. The first column decides the last."""
    random = np.random.default_rng(0)
    x, z = random.random((2, rows)) < 0.5
    flags = {name: x, f"{name} z": z, f"{name} y": random.random(rows) < 0.2 + 0.5 * x}
    return pd.DataFrame({column: np.where(flag, name, "other") for column, flag in flags.items()})
