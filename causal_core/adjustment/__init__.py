"""Strata: groups of rows that are alike in their confounders."""
