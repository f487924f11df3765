"""cortexsim run, resume, report and models"""

import argparse
import contextlib
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cortexsim._util.paths import expanded
from cortexsim.cli import options

if TYPE_CHECKING:
    from cortexsim.simulation import Simulation


def register(commands: options.Commands) -> None:
    parsers = {}
    for command in (run, resume, report, models):
        summary = command.__doc__
        parser = commands.add_parser(command.__name__, help=summary, description=summary)
        parser.set_defaults(command=command)
        parsers[command.__name__] = parser
    parser = parsers["run"]
    parser.add_argument(
        "model", nargs="?", default="demo", metavar="MODEL", help="a model's name or a TOML file"
    )
    parser.add_argument("--graph", metavar="SPEC_OR_FILE", help="see `cortexsim graph`")
    parser.add_argument("--out", metavar="DIR", help="default: a new folder in runs/")
    parser.add_argument(
        "--overwrite",
        "--force",
        action="store_true",
        help="replace an earlier run's own files in DIR",
    )
    parser.add_argument("--animate", action="store_true", help="also write forming.gif")
    options.add_model_flags(parser)
    options.add_graph_file_flags(parser)
    for name in ("resume", "report"):
        parsers[name].add_argument("folder", metavar="DIR", help="the run's folder")
        parsers[name].add_argument(
            "--source", "--images", "--samples", metavar="PATH", help="where the stimuli are now"
        )
    parsers["resume"].add_argument("--graph", metavar="FILE", help="where the graph file is now")
    for name in ("run", "resume"):
        parsers[name].add_argument("--threads", type=int, metavar="N", help="default: all cores")


def run(args: argparse.Namespace) -> None:
    """learn a map, and write its picture and report"""
    start = time.perf_counter()
    from cortexsim.experiments.runs import folder

    model = options.model_from(args.model, args)
    spec = model.table["graph"] if args.graph is None else args.graph
    model = model.override({"graph": options.with_graph_file_flags(spec, args)})
    if args.animate and "weights" not in model.table["monitors"]:
        model = model.override({"monitors.weights": 10})
    name = Path(args.model).stem
    place = contextlib.nullcontext(expanded(args.out)) if args.out else folder.new_folder(name)
    with place as out:
        sim = folder.run(model, out, overwrite=args.overwrite, threads=args.threads)
    _summarize(sim, out, start)


def resume(args: argparse.Namespace) -> None:
    """finish an interrupted run, as if it had never stopped"""
    start = time.perf_counter()
    from cortexsim.experiments.runs import folder

    sim = folder.resume(args.folder, threads=args.threads, source=args.source, graph=args.graph)
    _summarize(sim, expanded(args.folder), start)


def report(args: argparse.Namespace) -> None:
    """rebuild a run's picture, report and tables"""
    from cortexsim.experiments.runs import folder

    folder.report_again(args.folder, args.source)
    print(f"Wrote {Path(args.folder) / 'report.html'}")


def models(args: argparse.Namespace) -> None:
    """list the models that come with cortexsim"""
    from cortexsim.experiments.runs import gallery

    for name, description in gallery.descriptions().items():
        print(f"{name:<20}{description}")
    print(f"\nRun one with: cortexsim run NAME\nTheir files, to copy and edit: {gallery.FOLDER}")


def _summarize(sim: "Simulation", out: Path, start: float) -> None:
    print(sim.summary())
    events = sim.annotations.get("model", {}).get("events", ())
    if left := len(events[sim.annotations.get("events_done", 0) :]):
        print(f"Note      The run ended before {left} of the model's events.")
    print(f"Results   {out}, after {time.perf_counter() - start:.1f} s")
    sheet = getattr(sim, "centres", None) is not None and (out / "orientation_map.png").exists()
    picture = "orientation_map.png" if sheet else "receptive_fields.png"
    print(f"Look at   {out / picture} and {out / 'report.html'}")
