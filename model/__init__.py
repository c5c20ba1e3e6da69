"""Sound in, arrays out: decoding, features, networks, alignment and training."""
