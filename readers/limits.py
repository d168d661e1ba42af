"""The sizes past which a file is refused."""

MAX_NEURONS = 8192
MAX_PATTERNS = 100_000
MAX_FILE_BYTES = 2 << 30
MAX_LABEL_LENGTH = 1024
