"""Fault campaigns on one model: on the golden model or on hardware, with the same outcomes."""
