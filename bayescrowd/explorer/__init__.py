"""The live explorer. It calls only the public API, and imports Panel only when it opens."""

from bayescrowd.explorer.launch import Explorer, explore, serve

__all__ = ["Explorer", "explore", "serve"]
