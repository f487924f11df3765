"""The stated limits on input. Check them before allocating anything."""

import contextlib
import sys
from pathlib import Path

import psutil

from cortexsim.errors import LimitError

LIMITS = {
    "neurons": 250_000,
    "edges": 10_000_000,
    "samples": 20_000_000,
    "values in a sample": 128 * 128,
    "pixels in an image": 150_000_000,
    # A packed file counts as unpacked.
    "bytes in a file": 8 * 2**30,
    "bytes once unpacked": 2 * 2**30,  # but for arrays
    "bytes in a table of samples": 2 * 2**30,
    "bytes in a graph file": 2**30,
    "bytes in a small file": 2**26,
}
_BYTES_PER_EDGE = 500  # networkx keeps a dictionary for each


def require_within(what: str, amount: float, remedy: str) -> None:
    """Refuse an `amount` past the limit on `what`, a key of LIMITS."""
    if amount > LIMITS[what]:
        raise LimitError(f"{int(amount):,} {what} is past the limit of {LIMITS[what]:,}. {remedy}")


def require_memory(size: float, purpose: str, remedy: str) -> None:
    """Refuse to go on if `size` more bytes would not fit in memory."""
    if size > 2**26 and size > (free := available_memory()):
        raise LimitError(
            f"{purpose} would need {size / 2**30:.1f} GB of memory, "
            f"and {free / 2**30:.1f} GB is available. {remedy}"
        )


def require_room(nodes: float, edges: float = 0) -> None:
    """Refuse a graph that is past the limits or would not fit in memory."""
    require_within("neurons", nodes, "Use a smaller graph.")
    remedy = "Use fewer neurons or sparser wiring."
    require_within("edges", edges, remedy)
    require_memory(edges * _BYTES_PER_EDGE, f"A graph of {int(edges):,} edges", remedy)


def available_memory() -> int:
    """Bytes that this process may still take, under any `ulimit -v` or container cap."""
    free = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - used.vms)
        with contextlib.suppress(OSError, ValueError):
            free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - used.rss)
    return max(int(free), 0)
