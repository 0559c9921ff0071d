"""A data set as one zip, with its recipes and reports. docs/site.md has the format."""
