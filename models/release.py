"""Which release this is. Results record it, because only the same release can repeat them."""

VERSION = "2.0.0"
