"""The page at /network: its state, its table and its editor."""
