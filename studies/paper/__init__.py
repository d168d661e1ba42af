"""The experiments of the two papers, and their claims against what is measured."""
