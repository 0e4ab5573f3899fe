"""Comparing groups' levels with time taken out."""
