"""Surfaces, whose vertices are the nodes and whose triangles' sides are the edges."""

import io
import re
from pathlib import Path

import numpy as np

from cortexsim._util import extras, limits
from cortexsim.errors import DataError
from cortexsim.io.graphs.records import Records, Request
from cortexsim.io.opening import suffix

FORMATS = (".gii", ".obj", ".ply", ".off")
FREESURFER = b"\xff\xff\xfe"  # Its surfaces start so, and have no extension of their own.


def read_mesh(plain: Path, request: Request) -> Records:
    request.refuse_all_but("a surface mesh")
    kind = suffix(request.path)
    if kind == ".gii":
        image = extras.require("nibabel", "files", "Reading GIFTI").GiftiImage.from_bytes(
            plain.read_bytes()
        )
        points, triangles = image.agg_data(("pointset", "triangle"))
    elif kind in FORMATS:
        trimesh = extras.require("trimesh", "files", "Reading a mesh")
        data = plain.read_bytes()
        if kind == ".obj":  # Given textures or groups, trimesh would split and repeat vertices.
            data = re.sub(rb"/\S*", b"", b"\n".join(re.findall(rb"(?m)^[ \t]*([vf][ \t].*)", data)))
        options = {"process": False, "maintain_order": True, "fix_texture": False}
        mesh = trimesh.load_mesh(io.BytesIO(data), kind[1:], skip_materials=True, **options)
        points, triangles = mesh.vertices, mesh.faces
    else:
        freesurfer = extras.require("nibabel.freesurfer", "files", "Reading a FreeSurfer surface")
        points, triangles = freesurfer.read_geometry(plain)
    points, triangles = np.array(points, dtype=float), np.array(triangles)
    limits.require_room(len(points))
    whole = points.shape[1:] == triangles.shape[1:] == (3,) and np.isfinite(points).all()
    if not whole or not np.isin(triangles, range(len(points))).all():
        raise DataError(
            f"{request.path} does not hold one whole surface of vertices and triangles. "
            "Use the mesh itself, which is usually named like lh.surf.gii or lh.white."
        )
    records = from_triangles(triangles.astype(int), list(range(len(points))))
    records.points = points
    return records


def from_triangles(triangles: np.ndarray, labels: list) -> Records:
    sides = triangle_sides(triangles)
    note = "The nodes are the mesh's vertices, and the edges its triangles' sides."
    records = Records(labels, sides, np.ones(len(sides)), [note])
    records.mirror()
    return records


def triangle_sides(triangles: np.ndarray) -> np.ndarray:
    """The distinct sides (edges, 2) of a mesh's triangles (faces, 3)."""
    sides = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    return np.unique(sides[sides[:, 0] != sides[:, 1]], axis=0)


def looks_like_mesh(rows: np.ndarray) -> bool:
    """Whether rows of three whole numbers tile a surface: most sides are shared, by two only."""
    sides = np.sort(rows[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    if len(rows) < 4 or (rows != rows.round()).any() or (sides[:, 0] == sides[:, 1]).any():
        return False
    counts = np.unique(sides @ (2**24, 1), return_counts=True)[1]
    return counts.max() == 2 and counts.mean() > 1.3
