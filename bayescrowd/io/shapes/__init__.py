"""The shapes in which any tool may hold answers, each unfolded into plain columns.

A platform's reader calls the modules for the shapes that it is known to have. `unfolded` finds them
in any other table.
"""

from bayescrowd.io.shapes.unfolding import unfolded

__all__ = ["unfolded"]
