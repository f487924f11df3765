"""The errors that a user's input can cause. Each message gives the cause and the remedy."""


class CortexsimError(Exception):
    """Base of every error that a user's input causes."""


class SettingError(CortexsimError, ValueError):
    """A setting is misspelt, of the wrong type or out of range."""


class GraphError(CortexsimError, ValueError):
    """A graph, its spec or its file cannot be used."""


class DataError(CortexsimError, ValueError):
    """Images, samples or a table cannot be used."""


class RuleError(CortexsimError, ValueError):
    """A user's own rule or nonlinearity is not sound."""


class StorageError(CortexsimError):
    """A result cannot be written, or a file is not a result that this version can read."""


class LimitError(CortexsimError, ValueError):
    """The input is past a stated limit, or would not fit in memory."""


class MissingExtraError(CortexsimError, ImportError):
    """A feature needs an optional library that is not installed."""
