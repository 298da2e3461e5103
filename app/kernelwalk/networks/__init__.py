"""Whole networks: shapes, receptive fields, presets and pasted models."""
