"""The margin rule: weights and thresholds that keep noisy probes on the right side."""
