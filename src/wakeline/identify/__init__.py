"""Object type from motion."""
