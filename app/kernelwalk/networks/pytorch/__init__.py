"""PyTorch: one table of its functions, which serves live modules and pasted code alike."""
