"""Removing documents that hold an evaluation item."""
