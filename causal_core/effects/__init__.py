"""What changing a lever does, against a stated comparison, and which combinations add to that."""
