"""The base classes of all models, and the parts that several models share."""
