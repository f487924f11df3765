"""What several test files share."""

from pathlib import Path

import numpy as np
import pytest

import cortexsim as cs

ROOT = Path(__file__).parent.parent
REAL_DATA = ROOT.parent / "shared" / "data"

needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="other labs' files are not beside the checkout"
)


def sparse_samples(count=600, dims=9, seed=0):
    """Whitened stimuli from Laplace sources whose variances rise and fall together."""
    rng = np.random.default_rng(seed)
    x = rng.laplace(size=(count, dims)) * rng.gamma(4, size=(count, 1))
    return cs.Stimuli.from_array(x @ rng.normal(size=(dims, dims)))
