"""Number formats, rounding, scale fitting and bit packing."""

from assocore.quant.blocks import round_matrix
from assocore.quant.format import ROUNDINGS, Codes, Format
from assocore.quant.scale import fit_scale, quantise

__all__ = ["ROUNDINGS", "Codes", "Format", "fit_scale", "quantise", "round_matrix"]
