"""Build notebooks, the site, slides and the class pack from lessons. `pack.py` is the top level."""
