"""What several views of a layer have in common."""
