"""Refining unreliable reported times on a line."""
