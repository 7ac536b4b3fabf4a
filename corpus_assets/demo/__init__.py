"""A seeded, synthetic corpus with each kind of junk and duplicate planted in it."""
