"""Learning in Wang's higher-order memory, whose hidden layer is made of product units."""
