"""What the lab offers, by the names in its menus. Each choice is a piece of a model file."""

from cortexsim.experiments.runs.stimulus_tables import Table

# All but the last two have 100 neurons, so that any two of them can be compared fairly.
WIRINGS = {
    "Grid": "grid:10x10",
    "Shuffled grid": "grid:10x10+shuffle",
    "No edges": "none:10x10",
    "Torus": "torus:10x10",
    "Hexagonal": "hex:10x10",
    "Small world": "small-world:10x10",
    "Centre-surround": "centre-surround:10x10",
    "Patchy": "patchy:10x10",
    "Layers": "layers:5x5x4",
    "Ring": "ring:100",
    "Sphere": "sphere:100",
    "Scattered": "scattered:100",
    "Scale-free": "scale-free:100",
    "Modules": "modular:4x25",
    "Cliques": "cliques:25x4",
    "Grid 20×20": "grid:20x20",
    "Sheet 48×48": "grid:48x48,neighbours=4,radius=2",
}

IMAGES: dict[str, Table] = {
    "Photographs": {},
    "Vertical stripes": {"stripes": 90},
    "Horizontal stripes": {"stripes": 0},
    "Scrambled phases": {"scramble": True},
}

INPUTS: dict[str, Table] = {
    "One patch": {},
    "A retina": {"retinotopic": True},
    "Two eyes": {"retinotopic": True, "eyes": 2},
    "Squinting eyes": {"retinotopic": True, "squint": True},
}

RULES = {
    "Santana": "santana",
    "Hyvärinen": "hyvarinen",
    "FastICA": "fastica",
    "Kohonen": "kohonen",
}
