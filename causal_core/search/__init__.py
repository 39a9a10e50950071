"""Running an analysis, and keeping what the next turn of a knob can reuse."""
