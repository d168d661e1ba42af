"""The packets between a host and a board's UART bridge.

A packet is 32-bit little-endian words and their CRC-32, framed as in SLIP (RFC 1055). A request
is ``REQUEST`` and its words; an answer is its words and then ``ANSWER``. The bridge ignores a
damaged packet. If a request's sequence number is that of the one before, and not 0, the bridge
repeats its answer and does nothing else, so a host can always send a request again.
"""

from assocore.spec.registers import Field, Word

BAUD = 1_000_000
END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
WRITE, READ, RECALL = range(3)
# With the header and the CRC, this many words fill a block RAM of 256.
MOST_ACCESSES = 254

REQUEST = Word(
    "REQUEST",
    (
        Field("sequence", 8, "counts from 1 to 255 and round; 0 starts a conversation"),
        Field(
            "operation", 8, "write each word, read `count` times, or send the words as one transfer"
        ),
        Field("address", 8, "the register"),
        Field("count", 8, "how many reads"),
    ),
)
ANSWER = Word(
    "ANSWER",
    (
        Field("sequence", 8, "that of the request"),
        Field("error", 1, "a register access got an error response"),
    ),
)
