"""Run strategies against recorded labels, and sum up the curves."""
