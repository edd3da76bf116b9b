"""Bayesian consensus from noisy crowd labels, and which label to buy next."""

import lazy_loader

# Names load on first use, since PyMC alone takes seconds to import. They are listed in the stub.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
