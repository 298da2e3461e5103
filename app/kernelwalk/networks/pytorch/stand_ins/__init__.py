"""Stand-ins for `torch`, `nn` and `F`, against which pasted code is followed."""
