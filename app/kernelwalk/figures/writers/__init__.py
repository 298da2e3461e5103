"""Each writer draws a scene in one format. Only HTML's looks at the layer, for its controls."""
