"""The live map and its API."""
