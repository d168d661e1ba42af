"""Monte Carlo experiments, and their tables and plots."""
