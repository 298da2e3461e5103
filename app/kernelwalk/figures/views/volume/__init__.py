"""The oblique view of a layer with channels, or in 3-D: solid blocks."""
