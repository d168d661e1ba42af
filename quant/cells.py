"""Where real values lie between the neighbouring values of a format."""

import numpy as np
from numpy.typing import NDArray

from assocore.quant.format import Format

Singles = NDArray[np.float32]

_EXPONENT_FIELD = np.uint32(0x7F80_0000)


def cells(fmt: Format, values: Singles) -> tuple[Singles, Singles]:
    """The width of the gap that each value lies in, and how far up it is, from 0 to 1.

    The values are those of one code, without its tile's shift, and within the format's range.

    >>> widths, places = cells(Format.parse("e2m1"), np.float32([0.125, -2.25, 5]))
    >>> widths.tolist(), places.tolist()
    ([0.5, 1.0, 2.0], [0.25, 0.75, 0.5])
    """
    if not fmt.has_zero:
        return np.array(2, np.float32), np.asarray((values + 1) / 2, np.float32)
    if fmt.element.is_integer:
        widths = np.array(fmt.unit, np.float32)
    else:
        widths = (values.view(np.uint32) & _EXPONENT_FIELD).view(np.float32)
        np.maximum(widths, fmt.smallest_normal, out=widths)
        widths *= 2.0**-fmt.mantissa_bits
    places = values / widths
    places -= np.floor(places)
    return widths, places
