"""The design and the linear model, with which every verb fits rhythms."""
