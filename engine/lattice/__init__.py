"""Models, their names, degrees of freedom and neighbours."""
