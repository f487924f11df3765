"""cortexsim compare, sweep and reproduce"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortexsim.cli import options

if TYPE_CHECKING:
    from cortexsim.experiments.sweeps.results import Results


def register(commands: options.Commands) -> None:
    parser = _parser(commands, compare, "5")
    parser.add_argument(
        "model", nargs="?", default="demo", metavar="MODEL", help="a model's name or a TOML file"
    )
    parser.add_argument(
        "--graph",
        action="append",
        metavar="SPEC_OR_FILE",
        help="once for each graph (default: the model's); see `cortexsim graph`",
    )
    parser.add_argument(
        "--no-match", action="store_true", help="use weights as given, and do not match coupling"
    )
    parser.add_argument(
        "--null",
        action="append",
        metavar="KEEP",
        help="once for each null besides degrees: strengths, modules, lengths or a node attribute "
        "(default: each in turn, until the graph no longer differs)",
    )
    parser.add_argument(
        "--null-graphs", type=int, default=10, metavar="N", help="from each null (default: 10)"
    )
    options.add_model_flags(parser)
    options.add_graph_file_flags(parser)

    parser = _parser(commands, sweep, "the file's")
    parser.add_argument("file", metavar="FILE", help="a model file with seeds and a [vary] table")

    parser = _parser(commands, reproduce, "3")
    parser.add_argument("--images", metavar="PATH", help="default: the built-in photographs")
    parser.add_argument("--quick", action="store_true", help="8×8 neurons instead of 16×16")


def compare(args: argparse.Namespace) -> int:
    """ask whether wiring matters: each graph against random graphs that are like it"""
    from cortexsim import experiments, topology

    model = options.model_from(args.model, args)
    specs = [
        options.with_graph_file_flags(spec, args) if topology.spec_files(spec) else spec
        for spec in args.graph or [model.table["graph"]]
    ]
    more = {"match": not args.no_match, "nulls": args.null, "null_graphs": args.null_graphs}
    return _study(args, "compare", experiments.compare, specs, model, **more)


def sweep(args: argparse.Namespace) -> int:
    """run every combination of some settings, over seeds"""
    from cortexsim import experiments

    return _study(args, Path(args.file).stem, experiments.sweep, args.file)


def reproduce(args: argparse.Namespace) -> int:
    """test the claims of the paper, one by one"""
    from cortexsim import experiments

    size = "quick" if args.quick else "full"
    return _study(args, "reproduce", experiments.reproduce, args.images, size=size)


def _parser(commands: options.Commands, command: Callable, seeds: str) -> argparse.ArgumentParser:
    summary = command.__doc__
    # Without abbreviations, --seed can never be taken for --seeds.
    parser = commands.add_parser(
        command.__name__, help=summary, description=summary, allow_abbrev=False
    )
    parser.set_defaults(command=command)
    parser.add_argument("--seeds", type=int, metavar="N", help=f"how many (default: {seeds})")
    parser.add_argument(
        "--out", metavar="DIR", help="runs already in it are reused (default: a folder in runs/)"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    return parser


def _study(
    args: argparse.Namespace, name: str, study: Callable[..., "Results"], *given: Any, **more: Any
) -> int:
    start, out = time.perf_counter(), Path(args.out or Path("runs", name))
    if args.seeds is not None:
        more["seeds"] = args.seeds
    results = study(*given, out=out, workers=args.workers, scheduler=args.scheduler, **more)
    print(results.summary())
    print(f"Results   {results.folder / 'results.csv'}, after {time.perf_counter() - start:.1f} s")
    print(f"Look at   {results.folder / 'report.html'}")
    return 1 if results.failed else 0
