"""State-based models, whose components may fix only some cells of a margin."""
