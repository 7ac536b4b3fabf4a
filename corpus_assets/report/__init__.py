"""Funnel, charts, explain and diff: each is built once, and shown in the terminal, the UI or a page."""
