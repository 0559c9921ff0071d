"""A look at a table and its recipe, before anything is fitted."""
