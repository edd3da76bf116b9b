"""Drivers that know no particular model: point fits, Gibbs chains, and MAP and NUTS on a graph."""
