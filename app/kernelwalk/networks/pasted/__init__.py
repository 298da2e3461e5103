"""Pasted code, followed by a small interpreter of its syntax tree. It is never executed.

The code meets only numbers, text, containers and our stand-ins. It imports nothing, and reaches
no attribute of a real object: `objects.get` is the one way to an attribute, and it looks in tables.
"""
