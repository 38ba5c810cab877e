"""Files, feeds and the model file."""
