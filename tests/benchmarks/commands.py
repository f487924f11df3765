"""Wall time and peak memory of whole commands, each in a new process. Linux and macOS only.

python tests/benchmarks/commands.py [FOLDER_OF_IMAGES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jobs import row


def measure(what, *arguments, **environment):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "cortexsim", *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"cortexsim {' '.join(arguments)} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    row(what, f"{seconds:.2f} s", f"{megabytes:,.0f} MB")


def main(images=None):
    source = [] if images is None else ["--images", str(Path(images).absolute())]
    measure("cortexsim --help", "--help")
    with tempfile.TemporaryDirectory() as cache:
        measure("cortexsim run, the first time", "run", NUMBA_CACHE_DIR=cache)
        measure("cortexsim run, later", "run", NUMBA_CACHE_DIR=cache)
    measure("cortexsim run --graph ring:16", "run", "--graph", "ring:16", *source)
    measure("cortexsim run paper", "run", "paper", *source)


if __name__ == "__main__":
    main(*sys.argv[1:])
