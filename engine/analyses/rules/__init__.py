"""Association rules and itemsets: the best k, exactly."""
