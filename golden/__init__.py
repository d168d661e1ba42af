"""The NumPy reference model: exact recall under faults, and the judge of its success."""
