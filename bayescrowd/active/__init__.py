"""Which label to buy next, and from whom. This layer reads beliefs, and imports no model."""
