"""The arithmetic: shapes in closed form, and all else from one table per axis."""
