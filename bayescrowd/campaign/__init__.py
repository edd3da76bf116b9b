"""Live collection by ask and tell, kept in one SQLite file."""
