"""Whether a clock is running, how it differs between groups, and whether samples fit their labels."""
