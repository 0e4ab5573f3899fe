"""One folder for each verb, with its default and the published methods. They never see a path or a figure."""
