"""Route discovery."""
