"""Views turn a layer into a scene; writers turn a scene into a file."""
