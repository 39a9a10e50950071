"""Find causal rules in a table."""
