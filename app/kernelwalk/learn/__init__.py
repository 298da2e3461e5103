"""The guide and the practice questions."""
