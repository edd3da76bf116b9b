"""Labels that are classes. `kind.Categories` is the way in."""
