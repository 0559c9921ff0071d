"""The smoothed model: a sum of small tables, made to predict new cases as well as possible."""
