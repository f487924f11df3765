"""Least squares for many Gabor functions at once, with exact derivatives.

The function is written so that it is as nearly linear in its parameters as it can be:

    exp(Σ tilt·s − ½ Σ curve·s²) · (a cos 2πf·across + b sin 2πf·across) + offset

The sums are over s = across and s = along, measured from a fixed anchor in the field. The centre
lies tilt / curve from the anchor, and σ = 1 / √curve. A field that the patch's edge cuts off is
then an ordinary point, where a centre and an amplitude would both run away.
"""

import numpy as np
from scipy import ndimage

from cortexsim.analysis.cortical_map import unit_rows
from cortexsim.analysis.tuning import best_gratings, pixel_axes

MOST_ITERATIONS = 80
TOLERANCE = 1e-5

# Columns of a row of parameters. Pairs are (across, along). The anchor (x, y) is not fitted.
ANGLE, FREQUENCY, COSINE, SINE, OFFSET = range(5)
TILTS, CURVES, FITTED, ANCHOR = slice(5, 7), slice(7, 9), slice(0, 9), slice(9, 11)
COLUMNS = 11


def solve(targets: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(fields, COLUMNS): the best of several fits to each float32 row of mean 0 and length 1."""
    images, pixels, count = targets.reshape(-1, *shape), pixel_places(shape), len(targets)
    detail = images - ndimage.gaussian_filter(images, 1.0, axes=(1, 2))
    # A field with parts has a minimum for each, so start from its whole, its core and its detail.
    views = [images, images**3, images**9, detail, detail**3]
    starts = np.concatenate([_start(view, targets, pixels) for view in views])
    found, cost = _descend(starts, np.tile(targets, (len(views), 1)), pixels, *_bounds(max(shape)))
    return found[cost.reshape(-1, count).argmin(axis=0) * count + np.arange(count)]


def pixel_places(shape: tuple[int, ...]) -> np.ndarray:
    """(2, pixels): x and y of each pixel."""
    return np.array(np.meshgrid(*pixel_axes(shape)), np.float32).reshape(2, -1)


def evaluate(parameters: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The functions (rows, pixels), and their derivatives (10, rows, pixels) with one to spare."""
    parameters = parameters.astype(np.float32)
    columns = parameters.T[:, :, None]
    frequency, a, b = columns[[FREQUENCY, COSINE, SINE]]
    across, along = places = _coordinates(parameters, pixels)
    pull = columns[CURVES] * places
    slopes = columns[TILTS] - pull
    exponent = ((slopes + 0.5 * pull) * places).sum(axis=0)
    # The floor keeps far tails from becoming subnormal numbers, which are very slow.
    envelope = np.exp(np.clip(exponent, -25, 15))
    turn = 2 * np.pi * frequency * across

    jacobian = np.empty((10, *across.shape), np.float32)
    even = np.multiply(envelope, np.cos(turn), out=jacobian[COSINE])
    odd = np.multiply(envelope, np.sin(turn), out=jacobian[SINE])
    gabor, by_turn = a * even + b * odd, 2 * np.pi * (b * even - a * odd)
    by_across, by_along = frequency * by_turn + gabor * slopes[0], gabor * slopes[1]
    jacobian[ANGLE] = by_along * across - by_across * along
    jacobian[FREQUENCY] = by_turn * across
    jacobian[TILTS] = gabor * places
    jacobian[CURVES] = -0.5 * jacobian[TILTS] * places
    jacobian[OFFSET] = 1
    return gabor + columns[OFFSET], jacobian


def _coordinates(parameters: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(2, rows, pixels): how far each pixel is from the anchor, across and along the stripes."""
    right, up = pixels[:, None, :] - parameters.T[ANCHOR, :, None]
    cos, sin = np.cos(parameters[:, [ANGLE]]), np.sin(parameters[:, [ANGLE]])
    return np.array([up * cos - right * sin, right * cos + up * sin])


def _bounds(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Wide limits, which only stop a parameter that the field leaves open."""
    low, high = np.full(9, -np.inf), np.full(9, np.inf)
    low[FREQUENCY], high[FREQUENCY] = 0.25 / size, 0.75
    low[CURVES], high[CURVES] = (8.0 * size) ** -2, 0.25**-2
    return low, high


def _start(view: np.ndarray, targets: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Stripes from a view's spectral peak, under an envelope from its moments."""
    start = np.zeros((len(targets), COLUMNS))
    start[:, ANGLE], start[:, FREQUENCY] = best_gratings(view, finest=1)
    mass = unit_rows(view.reshape(targets.shape).astype(float)) ** 2
    start[:, ANCHOR] = mass @ pixels.T
    start[:, CURVES] = 1 / (0.5 + 2 * (mass * _coordinates(start, pixels) ** 2).sum(axis=2)).T
    parts = evaluate(start, pixels)[1][[COSINE, SINE]]
    start[:, [COSINE, SINE]] = ((parts * targets).sum(axis=2) / (parts**2 + 1e-5).sum(axis=2)).T
    return start


def _descend(
    best: np.ndarray, targets: np.ndarray, pixels: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg–Marquardt within bounds, on every row at once. A row drops out when it is done."""
    cost, gradient, curvature = _linearize(best, targets, pixels)
    damping, active = np.full(len(best), 0.03), np.arange(len(best))
    for _ in range(MOST_ITERATIONS):
        trial, slope = best[active], gradient[active]
        now = trial[:, FITTED]
        free = ~(((now <= low) & (slope > 0)) | ((now >= high) & (slope < 0)))
        system = curvature[active] * free[:, :, None] * free[:, None, :]
        diagonal = np.einsum("nii->ni", system)
        diagonal += damping[active, None] * (diagonal + 1e-4)
        step = np.linalg.solve(system, (slope * free)[:, :, None])[:, :, 0]
        trial[:, FITTED] = np.clip(now - np.clip(step, -1e3, 1e3), low, high)
        new_cost, new_gradient, new_curvature = _linearize(trial, targets[active], pixels)

        gain = cost[active] - new_cost
        better = gain > 0
        moved = active[better]
        best[moved], cost[moved] = trial[better], new_cost[better]
        gradient[moved], curvature[moved] = new_gradient[better], new_curvature[better]
        damping[active] = np.maximum(damping[active] * np.where(better, 0.25, 6), 1e-6)
        active = active[
            (np.abs(gain) > TOLERANCE * (cost[active] + 1e-3)) & (damping[active] < 1e5)
        ]
        if not len(active):
            break
    return best, cost


def _linearize(
    parameters: np.ndarray, targets: np.ndarray, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squared error, Jᵀ·residual and JᵀJ of each row."""
    model, jacobian = evaluate(parameters, pixels)
    jacobian[-1] = model - targets
    products = (jacobian.transpose(1, 0, 2) @ jacobian.transpose(1, 2, 0)).astype(float)
    return products[:, -1, -1], products[:, :-1, -1], products[:, :-1, :-1]
