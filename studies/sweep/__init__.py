"""Monte Carlo sweeps over random libraries of pairs."""
