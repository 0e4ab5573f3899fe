"""Clocks: learning time from timed samples, and timing new ones."""
