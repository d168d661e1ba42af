"""From patterns and a need to the cheapest design that meets it."""
