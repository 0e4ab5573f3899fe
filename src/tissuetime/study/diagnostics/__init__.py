"""Checks of a study. Each returns findings as data, and changes nothing."""
