"""One layer across frameworks: its code, how they compare, and which layers give a size."""
