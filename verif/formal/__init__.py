"""Proofs about the Amaranth components, for every input and all time."""
