"""cortexsim lab"""

import argparse

from cortexsim.cli import options


def register(commands: options.Commands) -> None:
    summary = "watch a map form in the browser, and experiment on it"
    parser = commands.add_parser("lab", help=summary, description=summary)
    parser.add_argument(
        "--graph", default="Grid", metavar="SPEC_OR_FILE", help="the wiring to start with"
    )
    parser.add_argument("--images", metavar="PATH", help=options.MODEL_FLAGS["images"][-1])
    parser.add_argument("--port", type=int, metavar="N", help="default: 5006, or any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.set_defaults(command=open_lab)


def open_lab(args: argparse.Namespace) -> None:
    from cortexsim import lab

    lab.serve(args.graph, args.images, args.port, browser=not args.no_browser)
