"""Quotas, sampling and export."""
