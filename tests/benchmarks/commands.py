"""Wall time and peak memory of whole commands, each in a new process. Linux and macOS only.

python tests/benchmarks/commands.py [FOLDER_OF_IMAGES]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jobs import row

LIBRARIES = "import scipy.sparse, scipy.linalg, networkx, numba, matplotlib.pyplot"
SMALL_RUN = ("-m", "cortexsim", "run", "--graph", "ring:16")


def python(*arguments, **environment):
    """Seconds and megabytes of one new process."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"python {' '.join(arguments)} failed")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(what, *arguments, **environment):
    seconds, megabytes = python("-m", "cortexsim", *arguments, **environment)
    row(what, f"{seconds:.2f} s", f"{megabytes:,.0f} MB")


def against_imports(repeats=5):
    """Medians of runs that take turns, after one that fills the cache of compiled code."""
    python(*SMALL_RUN)
    pairs = [(python(*SMALL_RUN)[0], python("-c", LIBRARIES)[0]) for _ in range(repeats)]
    run, imports = map(statistics.median, zip(*pairs, strict=True))
    row("importing its libraries", f"{imports:.2f} s")
    row("ring:16 over those imports (target 3.5)", f"{run:.2f} s", f"{run / imports:.2f}×")


def main(images=None):
    source = [] if images is None else ["--images", str(Path(images).absolute())]
    measure("cortexsim --help", "--help")
    with tempfile.TemporaryDirectory() as cache:
        measure("cortexsim run, the first time", "run", NUMBA_CACHE_DIR=cache)
        measure("cortexsim run, later", "run", NUMBA_CACHE_DIR=cache)
    measure("cortexsim run --graph ring:16", "run", "--graph", "ring:16", *source)
    against_imports()
    measure("cortexsim run paper", "run", "paper", *source)


if __name__ == "__main__":
    main(*sys.argv[1:])
