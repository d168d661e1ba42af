"""Learning rules: from patterns to the weights of a model."""
