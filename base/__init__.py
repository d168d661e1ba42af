"""The error type, safe writes, the output guard, the cache, signals, and running outside tools."""
