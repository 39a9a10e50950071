"""`python -m causal_core` is the `causal-rules` command."""

import sys

from .cli import main

sys.exit(main())
