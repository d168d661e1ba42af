"""The stimulus that tests a core against its data sheet, for co-simulation and for the bundle."""
