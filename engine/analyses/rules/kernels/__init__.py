"""Finding and testing association rules and itemsets."""
