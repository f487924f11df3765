"""A full or damaged cache of compiled code costs time, and nothing else."""

import numba
import pytest
from numba.core import caching

from cortexsim._util.compilation import compiled


def increment(x):
    return x + 1


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_mended(tmp_path, pattern):
    assert compiled(increment)(1) == 2
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    assert compiled(increment)(1) == 2
    again = compiled(increment)
    assert again(1) == 2
    assert again.stats.cache_hits


def test_a_full_disk_is_no_obstacle(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert compiled(increment)(1) == 2
