"""The error type, atomic writes, the cache, signals, and running outside tools."""
