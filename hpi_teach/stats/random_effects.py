"""Random effects: a small regression for each cell of rows, shrunk toward zero (lesson 13).

Most cells may be ordinary and a few far out. So the size of a cell's effect is itself drawn from a
distribution, which is estimated from all cells together (Kiefer and Wolfowitz 1956).
"""

import numpy as np
from scipy import sparse, special

SIZES = np.append(0, 0.005 * 2.0 ** np.arange(7))  # standard deviations to choose from, up to 0.32


def fit_cells(
    values: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    periods: np.ndarray,
    basis: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's coefficients, shrunk toward zero, and the covariance of their errors.

    In each cell the values are regressed on their periods' rows of `basis`, which start with a 1.
    A weight is one over the variance of a value's noise. The intercepts are of one size, and the
    slopes of another. The results are for the cells with any weight, and last for any other cell.
    """
    kept, size = np.bincount(cells, weights) > 0, basis.shape[1]

    def by_period(rows: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((rows, (cells, periods)), (len(kept), len(basis)))[kept]

    squares = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1).astype(np.float32)
    gram = (by_period(weights).astype(np.float32) @ squares).reshape(-1, size, size)
    cross = by_period(weights * values) @ basis

    # Slopes on columns that are centred within their cell are independent of its intercept.
    centre = np.tile(np.eye(size, dtype=np.float32), (len(gram) + 1, 1, 1))
    centre[:-1, 0, 1:] = -gram[:, 0, 1:] / gram[:, 0, :1]
    gram = centre[:-1].mT @ gram @ centre[:-1]
    cross = np.einsum("cij,ci->cj", centre[:-1], cross)
    means = np.zeros((len(centre), size))
    covariances = np.zeros(centre.shape, np.float32)
    for part in slice(1), slice(1, size):
        if cross[:, part].size:
            found = fit_random_effects(gram[:, part, part], cross[:, part])
            means[:, part], covariances[:, part, part] = found
    return np.einsum("cij,cj->ci", centre, means), centre @ covariances @ centre.mT


def left_out(
    fitted: np.ndarray,
    variances: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's fitted value and its variance, had the rows of its unit been left out.

    A row's pull on its own fitted value is its leverage, which tells this with no refitting. The
    rows of one unit, such as a home's sales, may make at most half of their cell's effect.
    """
    pulls = weights * variances
    pulls /= np.maximum(2 * np.bincount(units, pulls), 1)[units]
    others = 1 - np.bincount(units, pulls)[units]
    return (fitted - np.bincount(units, pulls * values)[units]) / others, variances / others


def fit_random_effects(gram: np.ndarray, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each cell's X'WX and X'Wy, where W is one over the variance of the noise.

    Returns the posterior means and covariances of the cells' coefficients, and last those of a
    cell without rows.
    """
    precisions, axes = np.linalg.eigh(gram)
    precisions = precisions.clip(0)
    cross = np.einsum("cij,ci->cj", axes, cross)
    # With a prior of one size, each axis is a problem of its own. The shape is (size, cell, axis).
    priors = SIZES[:, None, None].astype(gram.dtype) ** 2
    variances = priors / (1 + priors * precisions)
    fit = np.einsum("sci,ci->sc", variances, cross**2)
    likelihoods = special.softmax((fit - np.log1p(priors * precisions).sum(axis=2)) / 2, axis=0)
    # Expectation maximisation. It starts from small sizes, so that weak evidence leaves them small.
    shares = 8.0 ** -np.arange(len(SIZES))
    for _ in range(100):
        shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) / len(gram)
    chances = shares[:, None] * likelihoods / (shares @ likelihoods)
    variance = np.einsum("sc,sci->ci", chances, variances)
    spread = sum(
        p[:, None] * ((it - variance) * cross) ** 2
        for p, it in zip(chances, variances, strict=True)
    )
    means = np.einsum("cij,cj->ci", axes, variance * cross)
    covariances = axes * (variance + spread).astype(axes.dtype)[:, None] @ axes.mT
    prior = shares @ SIZES**2 * np.eye(cross.shape[1])
    return np.pad(means, [(0, 1), (0, 0)]), np.concatenate([covariances, [prior]], dtype=axes.dtype)
