"""Gabor functions fitted to receptive fields, many at once.

    g = exp(−across² / 2σ_across² − along² / 2σ_along²) · A cos(2π f · across + φ) + offset

`along` runs along the stripes from the centre, and `across` at 90° anticlockwise from it.
"""

from dataclasses import dataclass

import numpy as np

from cortexsim import threads
from cortexsim.analysis.cortical_map import unit_rows
from cortexsim.analysis.tuning import best_gratings, patches, pixel_axes, waves

LEAST_R2 = 0.6
MOST_ITERATIONS = 60
TOLERANCE = 1e-5
PIXELS_AT_ONCE = 2**15

# The fitted parameters. The carrier is a·cos + b·sin, which is linear where A and φ are not.
X, Y, ANGLE, FREQUENCY, LOG_ACROSS, LOG_ALONG, COSINE, SINE, OFFSET = range(9)


@dataclass(frozen=True, eq=False)
class Gabors:
    """A Gabor fit for each neuron. Arrays are (neurons,), and NaN where a field is blank.

    Attributes:
        orientation: of the stripes, in degrees anticlockwise from horizontal, from 0 to 180.
        frequency: cycles per pixel.
        phase: degrees from 0 to 180, as a field's sign is arbitrary. 0 is a bar and 90 an edge.
        x, y: the centre, in pixels right of and above the patch's centre.
        sigma_across, sigma_along: the envelope's standard deviations, in pixels.
        r2: the share of the field's variance that the fit explains.
        good: whether the fit can be trusted. Only good fits enter the statistics of a map.
        fitted: (neurons, pixels), the fitted functions, on the scale of the fields.
    """

    orientation: np.ndarray
    frequency: np.ndarray
    phase: np.ndarray
    x: np.ndarray
    y: np.ndarray
    sigma_across: np.ndarray
    sigma_along: np.ndarray
    r2: np.ndarray
    good: np.ndarray
    fitted: np.ndarray

    @property
    def nx(self) -> np.ndarray:
        """The envelope's width in wavelengths, which grows with the number of subfields."""
        return self.sigma_across * self.frequency

    @property
    def ny(self) -> np.ndarray:
        """The envelope's length in wavelengths."""
        return self.sigma_along * self.frequency

    @property
    def centres(self) -> np.ndarray:
        """(neurons, 2): x and y."""
        return np.c_[self.x, self.y]


def fit_gabors(fields: np.ndarray, patch_shape: tuple[int, int] | None) -> Gabors:
    """Fit a Gabor function to each of (neurons, pixels) fields, by least squares.

    A fit is good if R² is at least 0.6, and its stripes are neither finer than the pixels can
    show nor so coarse that the field is a round blob with no orientation.
    """
    images = patches(fields, patch_shape)
    shape = images.shape[1:]
    flat = images.reshape(len(images), -1)
    peak = np.abs(flat).max(axis=1, keepdims=True)
    flat = flat / np.where(peak > 0, peak, 1)
    mean = flat.mean(axis=1, keepdims=True)
    spread = np.linalg.norm(flat - mean, axis=1, keepdims=True)
    targets = unit_rows(flat - mean).astype(np.float32)
    varied = np.flatnonzero(spread > 1e-9)

    best, model = np.full((len(flat), 9), np.nan), np.zeros_like(flat)
    pieces = threads.slices(len(varied), max(1, PIXELS_AT_ONCE // flat.shape[1]))
    fits = threads.in_order(lambda piece: _fit(targets[varied[piece]], shape), pieces)
    for (found, drawn), piece in zip(fits, pieces, strict=True):
        best[varied[piece]], model[varied[piece]] = found, drawn
    r2 = np.where(np.isnan(best[:, X]), np.nan, 1 - ((model - targets) ** 2).sum(axis=1))

    half_turns, angle = np.divmod(best[:, ANGLE], np.pi)
    # Half a turn gives the same stripes with `across` reversed, which mirrors the phase.
    phase = np.arctan2(-best[:, SINE], best[:, COSINE]) * (1 - 2 * (half_turns % 2)) % np.pi
    frequency, (across, along) = best[:, FREQUENCY], np.exp(best[:, [LOG_ACROSS, LOG_ALONG]]).T
    resolved = frequency * np.maximum(np.abs(np.cos(angle)), np.abs(np.sin(angle))) <= 0.5
    # An envelope that spans under a seventh of a wavelength shows one lobe, unless it is odd.
    blob = (frequency * across < 0.15) & (np.abs(np.sin(phase)) < 0.5) & (along < 1.5 * across)
    return Gabors(
        orientation=np.degrees(angle),
        frequency=frequency,
        phase=np.degrees(phase),
        x=best[:, X],
        y=best[:, Y],
        sigma_across=across,
        sigma_along=along,
        r2=r2,
        good=(r2 >= LEAST_R2) & resolved & ~blob,
        fitted=(model * spread + mean) * peak,
    )


def _fit(targets: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Parameters and fitted functions: the better of two starts for each field."""
    columns, rows = pixel_axes(shape)
    pixels = np.array(np.meshgrid(columns, rows), np.float32).reshape(2, -1)
    starts = _starts(targets, shape, pixels)
    found, cost = _descend(starts, np.tile(targets, (2, 1)), pixels, *_bounds(shape))
    best = found[cost.reshape(2, -1).argmin(axis=0) * len(targets) + np.arange(len(targets))]
    return best, _evaluate(best, pixels)[0]


def _bounds(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Limits that keep a fit identifiable: its centre at the patch, half a cycle or more in it."""
    (height, width), size, inf = shape, max(shape), np.inf
    narrow, wide = np.log(0.4), np.log(2 * size)
    low = [-width / 2 - 1, -height / 2 - 1, -inf, 0.5 / size, narrow, narrow, -inf, -inf, -inf]
    high = [width / 2 + 1, height / 2 + 1, inf, 0.75, wide, wide, inf, inf, inf]
    return np.array(low), np.array(high)


def _starts(targets: np.ndarray, shape: tuple[int, ...], pixels: np.ndarray) -> np.ndarray:
    """Stripes from the spectral peak, under a wide envelope and under a tight one."""
    images = targets.reshape(-1, *shape)
    angle, frequency = best_gratings(images)
    over_rows, over_columns = waves(shape, angle, frequency)
    carrier = (over_rows[:, :, None] * over_columns[:, None, :]).reshape(targets.shape)
    starts = np.zeros((2, len(targets), 9))
    for start, power in zip(starts, (2, 6), strict=True):
        mass = np.abs(targets) ** power
        mass /= mass.sum(axis=1, keepdims=True)
        start[:, [X, Y]], start[:, ANGLE], start[:, FREQUENCY] = mass @ pixels.T, angle, frequency
        across, along = _coordinates(start, pixels)
        variances = [0.3 + 2 * (mass * axis**2).sum(axis=1) for axis in (across, along)]
        start[:, [LOG_ACROSS, LOG_ALONG]] = np.log(variances).T / 2
        envelope = np.exp(
            -(across**2 / variances[0][:, None] + along**2 / variances[1][:, None]) / 2
        )
        at_centre = np.exp(2j * np.pi * frequency * across[:, 0]) / carrier[:, 0]
        match = 2 * at_centre * (targets * envelope * carrier).sum(1) / (envelope**2).sum(1)
        start[:, COSINE], start[:, SINE] = match.real, match.imag
    return starts.reshape(-1, 9)


def _descend(
    start: np.ndarray, targets: np.ndarray, pixels: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg–Marquardt within bounds, on every row at once. A row drops out when it is done."""
    best = np.clip(start, low, high)
    cost, gradient, curvature = _linearize(best, targets, pixels)
    damping, active = np.full(len(best), 0.03), np.arange(len(best))
    for _ in range(MOST_ITERATIONS):
        now, slope = best[active], gradient[active]
        free = ~(((now <= low) & (slope > 0)) | ((now >= high) & (slope < 0)))
        system = curvature[active] * free[:, :, None] * free[:, None, :]
        diagonal = np.einsum("nii->ni", system)
        diagonal += damping[active, None] * (diagonal + 1e-4)
        step = np.linalg.solve(system, (slope * free)[:, :, None])[:, :, 0]
        trial = np.clip(now - step, low, high)
        new_cost, new_gradient, new_curvature = _linearize(trial, targets[active], pixels)

        gain = cost[active] - new_cost
        better = gain > 0
        moved = active[better]
        best[moved], cost[moved] = trial[better], new_cost[better]
        gradient[moved], curvature[moved] = new_gradient[better], new_curvature[better]
        damping[active] = np.maximum(damping[active] * np.where(better, 0.25, 6), 1e-6)
        active = active[(np.abs(gain) > TOLERANCE * (new_cost + 1e-3)) & (damping[active] < 1e5)]
        if not len(active):
            break
    return best, cost


def _linearize(
    parameters: np.ndarray, targets: np.ndarray, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squared error, Jᵀ·residual and JᵀJ of each row."""
    model, jacobian = _evaluate(parameters, pixels)
    jacobian[-1] = model - targets
    products = (jacobian.transpose(1, 0, 2) @ jacobian.transpose(1, 2, 0)).astype(float)
    return products[:, -1, -1], products[:, :-1, -1], products[:, :-1, :-1]


def _coordinates(parameters: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, angle = parameters.T[[X, Y, ANGLE], :, None]
    right, up = pixels[0] - x, pixels[1] - y
    return up * np.cos(angle) - right * np.sin(angle), right * np.cos(angle) + up * np.sin(angle)


def _evaluate(parameters: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The functions (rows, pixels), and their derivatives (10, rows, pixels) with one to spare."""
    parameters = parameters.astype(np.float32)
    _, _, angle, frequency, log_across, log_along, a, b, offset = parameters.T[:, :, None]
    across, along = _coordinates(parameters, pixels)
    pull_across, pull_along = across * np.exp(-2 * log_across), along * np.exp(-2 * log_along)
    square_across, square_along = across * pull_across, along * pull_along
    # The floor keeps far tails from becoming subnormal numbers, which are very slow.
    envelope = np.exp(-0.5 * np.minimum(square_across + square_along, 50))
    turn = 2 * np.pi * frequency * across

    jacobian = np.empty((10, *across.shape), np.float32)
    even = np.multiply(envelope, np.cos(turn), out=jacobian[COSINE])
    odd = np.multiply(envelope, np.sin(turn), out=jacobian[SINE])
    gabor, by_turn = a * even + b * odd, 2 * np.pi * (b * even - a * odd)
    by_across, by_along = frequency * by_turn - gabor * pull_across, -gabor * pull_along
    jacobian[X] = by_across * np.sin(angle) - by_along * np.cos(angle)
    jacobian[Y] = -by_across * np.cos(angle) - by_along * np.sin(angle)
    jacobian[ANGLE] = by_along * across - by_across * along
    jacobian[FREQUENCY] = by_turn * across
    jacobian[LOG_ACROSS] = gabor * square_across
    jacobian[LOG_ALONG] = gabor * square_along
    jacobian[OFFSET] = 1
    return gabor + offset, jacobian
