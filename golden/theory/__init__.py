"""What the Hebb rule does with random patterns, without simulation."""
