"""cortexsim graph"""

import argparse

from cortexsim.cli import options


def register(commands: options.Commands) -> None:
    summary = "say what a graph spec or file holds, and draw it"
    parser = commands.add_parser("graph", help=summary, description=summary)
    parser.add_argument(
        "spec", nargs="?", metavar="SPEC_OR_FILE", help="leave out to list the kinds of graph"
    )
    parser.add_argument("--draw", "--out", metavar="FILE", help="a .png, .svg or .pdf to write")
    parser.add_argument("--seed", type=int, default=0, help="for random graphs and shuffles")
    options.add_graph_file_flags(parser)
    parser.set_defaults(command=show)


def show(args: argparse.Namespace) -> None:
    from cortexsim import topology

    if args.spec is None:
        for title, entries in (("Graphs", topology.GENERATORS), ("Then", topology.TRANSFORMS)):
            print(title)
            for entry in entries.values():
                print(f"  {entry.example:<24}{entry.description}")
        return
    graph = topology.build(options.with_graph_file_flags(args.spec, args), args.seed)
    print(topology.describe(graph))
    if args.draw:
        from cortexsim import plot

        plot.save(plot.graph(graph), args.draw)
        print(f"Drawn in {args.draw}")
