"""The priors of the parameters that the whole crowd shares, in standard units."""

# The percepts' mean is Normal(0, sd), and their precision Gamma(shape, rate).
ITEM_MEAN_SD = 1.0
ITEM_SHAPE, ITEM_RATE = 2.0, 1.0
# The typical noise variance is Gamma(shape, rate * item precision): relative to the items' own.
NOISE_SHAPE, NOISE_RATE = 2.0, 4.0
