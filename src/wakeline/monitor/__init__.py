"""Conformal route verdicts, whole-track and point by point."""
