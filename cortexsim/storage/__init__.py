"""A simulation's file: a versioned .npz of plain arrays and one JSON header. Nothing is pickled."""

from cortexsim.storage.snapshot import Snapshot, UnsavedRule, read, write

__all__ = ["Snapshot", "UnsavedRule", "read", "write"]
