"""Practice questions: drawn from a seed, marked, and explained.

People keep links to sets, so what a seed draws must never change. The `draw` methods and the
`telling` slips decide it. Wording, figures and further slips are free to improve.
"""
