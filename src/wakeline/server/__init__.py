"""Live verdicts: feeds in, and JSON lines, a map and an HTTP API out."""
