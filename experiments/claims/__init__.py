"""Ablations and measurements that test the claims of the experiments.

`claims/NAME.py` belongs to `experiments/NAME.py`. `dominant_feature.py` serves `cities` and `pca`,
and `descent_paths.py` serves `gradient_descent` and `optimizers`.
"""
