"""A whole network as solid blocks: which layers show, how they fold, and where they stand."""
