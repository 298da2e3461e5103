"""Each view lays a layer out as a scene. None knows any file format."""
