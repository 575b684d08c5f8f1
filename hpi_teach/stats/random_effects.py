"""Random effects: a small regression for each cell of rows, shrunk toward zero (lesson 13).

Most cells may be ordinary and a few far out. So the size of a cell's effect is itself drawn from a
distribution, which is estimated from all cells together (Kiefer and Wolfowitz 1956).
"""

import numpy as np
from scipy import special

SIZES = np.array(
    [0, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32]
)  # standard deviations to choose from


def fit_random_effects(gram: np.ndarray, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each cell's X'WX and X'Wy, where W is one over the variance of the noise.

    Returns the posterior means and covariances of the cells' coefficients, and last those of a
    cell without rows.
    """
    precisions, axes = np.linalg.eigh(gram)
    precisions, cross = precisions.clip(0), np.einsum("cij,ci->cj", axes, cross)
    # With a prior of one size, each axis is a problem of its own. The shape is (size, cell, axis).
    priors = SIZES[:, None, None] ** 2
    variances = priors / (1 + priors * precisions)
    evidence = np.sum(variances * cross**2 - np.log1p(priors * precisions), axis=2) / 2
    likelihoods = special.softmax(evidence, axis=0)
    # Expectation maximisation. It starts from small sizes, so that weak evidence leaves them small.
    shares = 8.0 ** -np.arange(len(SIZES))
    for _ in range(100):
        shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) / len(gram)
    chances = shares[:, None] * likelihoods / (shares @ likelihoods)
    variance = np.einsum("sc,sci->ci", chances, variances)
    spread = np.einsum("sc,sci->ci", chances, (variances - variance) ** 2) * cross**2
    means = np.einsum("cij,cj->ci", axes, variance * cross)
    covariances = axes * (variance + spread).astype(axes.dtype)[:, None] @ axes.mT
    prior = shares @ SIZES**2 * np.eye(cross.shape[1])
    return np.pad(means, [(0, 1), (0, 0)]), np.concatenate([covariances, [prior]], dtype=axes.dtype)
