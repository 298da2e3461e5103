"""Each writer draws a scene in one format. None knows any convolution."""
