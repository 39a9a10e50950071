"""The parts of the Causal graph page."""
