"""Object types: `python -m benchmarks.identify [section...]`."""
