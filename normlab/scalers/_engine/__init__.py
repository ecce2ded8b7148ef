"""The base classes, input validation, statistics and blockwise evaluation under the formulas."""
