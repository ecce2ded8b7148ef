"""Users' tables: file input and output (`io`), column roles, and the scale command."""
