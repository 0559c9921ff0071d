"""A package for each analysis, and the registry that names them."""
