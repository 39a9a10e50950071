"""The parts of the For whom page."""
