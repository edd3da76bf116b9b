"""PyMC graphs of any kind of label: what a hook is given, and how a graph is run and printed."""
