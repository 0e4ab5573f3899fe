"""A plain table to a data set: which way it lies, and the design that its headers and names hold."""
