"""Shards, manifests, views and workers: how results are stored and how work is spread."""
