"""Repeated lines, sentence spans and substrings: split into units, fingerprint windows, group, cut."""
