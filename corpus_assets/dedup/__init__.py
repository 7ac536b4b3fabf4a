"""Exact copies, near-duplicates, repeated passages and evaluation items."""
