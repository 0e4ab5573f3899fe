"""From a data set as it was stored to what a method sees: its scale, its genes, and the study's design."""
