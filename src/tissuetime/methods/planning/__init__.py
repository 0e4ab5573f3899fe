"""How many samples a study of rhythms needs."""
