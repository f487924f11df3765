"""Graphs and rules that are given as Python objects, made fit to be cached and sent to workers."""

import hashlib
import inspect
import json
import pickle
import re
from pathlib import Path
from typing import Any

import cloudpickle
import networkx as nx
import numpy as np

from cortexsim._util import atomic
from cortexsim.errors import SettingError
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.rules import Rule
from cortexsim.simulation import Simulation, settings
from cortexsim.topology.assembly import connect_matrix, matrices, same_nodes


class GraphFiles:
    """Each graph becomes a file in a study's folder, so that a run's model.toml can name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute() / "graphs"

    def spec(self, graph: nx.Graph, name: str) -> str:
        """Write the graph as node-link JSON, named by its content so that it replaces no other."""
        between, loops = matrices(graph)
        simple = connect_matrix(same_nodes(graph, ""), between + loops)
        simple.graph = {key: value for key, value in graph.graph.items() if key == "period"}
        text = json.dumps(nx.node_link_data(simple, edges="edges"), default=_plain)
        stem = re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-")
        path = self._folder / f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.json"
        if not path.exists():
            atomic.write_text(path, text)
        chosen = graph.graph.get("strength_is_chosen") and between.nnz
        return f"{path}+strength={abs(between).sum() / len(graph):.15g}" if chosen else str(path)


class OwnRule:
    """The procedure of a run whose rule is a user's own. The rule's code travels with it.

    Attributes:
        __name__: changes with that code and with the rule's settings, and so keys the cache.
    """

    def __init__(self, rule: Rule) -> None:
        modules = {inspect.getmodule(kind) for kind in type(rule).__mro__[:-1]}
        own = [m for m in modules if m and m.__name__.partition(".")[0] not in ("cortexsim", "abc")]
        own = [m for m in own if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        try:
            for module in own:
                cloudpickle.register_pickle_by_value(module)
            self._pickled = cloudpickle.dumps(rule)
        except Exception as error:
            raise SettingError(
                f"{type(rule).__name__} cannot be sent to a worker: {error}. "
                "Keep only numbers, arrays and functions in a rule."
            ) from error
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)
        # cloudpickle tags each class with 32 hex digits that differ from session to session.
        code = re.sub(rb"\x8c\x20[0-9a-f]{32}\x94", b"", self._pickled)
        self.__name__, self.title = hashlib.sha256(code).hexdigest(), type(rule).__name__

    def __call__(self, experiment: Experiment, threads: int) -> tuple[Simulation, dict[str, float]]:
        sim = experiment.simulation(threads, rule=pickle.loads(self._pickled))
        return experiment.run(sim, progress=False), {}


def rule_table(rule: Rule) -> dict[str, Any] | None:
    """A built-in rule as a model's [rule] table, or None if it holds any code of the user's."""
    table = settings.table("rule", rule)
    plain = table and all(isinstance(value, str | int | float | None) for value in table.values())
    return table if plain else None


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
