"""All that differs between categories and ratings, in one folder each."""
