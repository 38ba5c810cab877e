"""Incremental decoders, which files and live feeds share: bytes in, points out."""
