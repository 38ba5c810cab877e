"""Compiled trajectory distances, and the pairwise and nearest-neighbour drivers."""
