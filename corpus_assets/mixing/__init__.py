"""Quotas, sampling, token counts and the proxy evaluation."""
