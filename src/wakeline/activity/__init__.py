"""Groups and their operations."""
