"""Keras models, live or pasted, through one table of layers and one of functions."""
