"""Which features are rhythmic, and how groups differ."""
