"""Kernelwalk as files for a static host: the guide alone, or the whole app."""
