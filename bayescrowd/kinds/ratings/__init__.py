"""Labels that are numbers. `kind.Ratings` is the way in."""
