"""Putting untimed samples on a cycle, and judging whether there is one."""
