"""Kernels of the hard-item model. Their matrices are indexed (annotator, given, perceived)."""
