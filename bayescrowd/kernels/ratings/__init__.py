"""M-CBS over flat arrays, in standard units.

An honest annotator reports ``scale * percept + bias + noise``. An adversary reports the same,
reflected about the middle of the scale. `precision` is the inverse variance of the noise.
"""
