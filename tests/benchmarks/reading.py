"""Reading large files, against the shortest program that does it with the usual libraries.

python tests/benchmarks/reading.py

Each reading runs in a new process, after its imports. The time is the processor's, best of two,
and the memory is how far the process's peak rose. Linux and macOS only.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import cortexsim as cs


def plain_samples(path):
    return cs.Stimuli.from_array(np.loadtxt(path, delimiter=","))


def plain_edges(path):
    return nx.from_pandas_edgelist(pd.read_csv(path), edge_attr="weight", create_using=nx.DiGraph)


def plain_matrix(path):
    matrix = np.load(path) if path.endswith(".npy") else np.loadtxt(path, delimiter=",")
    return nx.from_numpy_array(matrix, create_using=nx.DiGraph)


# file: what it holds, our reading, and the plain one
CASES = {
    "samples.csv": ("200,000 × 16 samples", cs.Stimuli.from_file, plain_samples),
    "named.csv": ("a million edges between names", cs.topology.read, plain_edges),
    "numbered.csv": ("a million edges between numbers", cs.topology.read, plain_edges),
    "dense.csv": ("a dense 2,000 × 2,000 matrix, as text", cs.topology.read, plain_matrix),
    "dense.npy": ("the same as .npy", cs.topology.read, plain_matrix),
}


def write(folder):
    rng = np.random.default_rng(0)
    np.savetxt(folder / "samples.csv", rng.laplace(size=(200_000, 16)), delimiter=",")
    source, target = np.divmod(rng.choice(20_000**2, 10**6, replace=False), 20_000)
    edges = pd.DataFrame({"source": source, "target": target, "weight": rng.random(10**6)})
    edges.to_csv(folder / "numbered.csv", index=False)
    edges[["source", "target"]] = "n" + edges[["source", "target"]].astype(str)
    edges.to_csv(folder / "named.csv", index=False)
    matrix = rng.random((2000, 2000))
    np.savetxt(folder / "dense.csv", matrix, "%.6g", ",")
    np.save(folder / "dense.npy", matrix)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def measure(path, who):
    before, start = peak(), time.process_time()
    result = CASES[Path(path).name][int(who)](path)
    print(time.process_time() - start, peak() - before, bool(result))


def child(*arguments):
    return subprocess.check_output([sys.executable, __file__, *map(str, arguments)], text=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        child("write", folder)  # A process inherits its parent's peak, which must stay low.
        for name, (what, *_) in CASES.items():
            runs = [
                [child("measure", Path(folder, name), who).split()[:2] for who in (1, 2)]
                for _ in range(2)
            ]
            ours, plain = np.array(runs, dtype=float).min(axis=0)
            (seconds, megabytes), (slower, larger) = ours, ours / plain
            print(
                f"{what:<42}{seconds:6.2f} s ({slower:.2f}×){megabytes:8,.0f} MB ({larger:.2f}×)",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write(Path(sys.argv[2]))
    elif sys.argv[1:2] == ["measure"]:
        measure(*sys.argv[2:])
    else:
        main()
