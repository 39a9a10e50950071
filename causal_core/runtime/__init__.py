"""Threads, progress, compilation and batches: how the work runs, whatever it computes."""
