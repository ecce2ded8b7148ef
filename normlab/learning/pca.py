"""Principal component analysis: the eigenvectors of the covariance matrix."""

import numpy as np
from numpy.typing import ArrayLike


def compute_principal_components(X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the explained variance ratios in descending order, and the components as rows.

    >>> ratios, components = compute_principal_components([[-3, 0], [3, 0], [0, -1], [0, 1]])
    >>> ratios.round(2).tolist(), abs(components).round(2).tolist()
    ([0.9, 0.1], [[1.0, 0.0], [0.0, 1.0]])
    """
    X = np.asarray(X, dtype=float)
    # The SVD gives the same vectors without forming XᵀX, which would lose low-variance features.
    _, singular_values, components = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    ratios = singular_values**2 / (singular_values**2).sum()
    # An eigenvector's sign is arbitrary, so make its largest loading positive.
    largest_loadings = components[np.arange(len(components)), abs(components).argmax(axis=1)]
    return ratios, components * np.sign(largest_loadings)[:, None]
