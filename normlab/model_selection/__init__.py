"""Compare scalers and models: splitters, cross-validation, intervals and benchmarks."""
