"""The models, one a file. PyMC is imported only where a graph is built, since it loads slowly."""
