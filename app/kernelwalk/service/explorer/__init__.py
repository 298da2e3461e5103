"""The page at /: its state, its controls and its examples."""
