"""Views of a whole network."""
