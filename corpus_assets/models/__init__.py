"""Learned models of text: a quality classifier, an n-gram language model, and users' own of both."""
