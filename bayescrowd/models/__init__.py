"""The built-in models. One with a kernel is a folder, whose `model.py` has its priors and graph."""
