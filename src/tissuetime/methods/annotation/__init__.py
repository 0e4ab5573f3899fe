"""From a list of features to gene sets, hubs and drugs."""
