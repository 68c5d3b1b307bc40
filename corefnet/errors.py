"""The exceptions a caller would catch. Each message says what, where and what to do."""


class CorefnetError(Exception):
    """A problem the user can fix. The command line prints it without a traceback."""


class InputError(CorefnetError, ValueError):
    """A file, text or document cannot be used as it is."""


class ConfigError(CorefnetError, ValueError):
    """An option is unknown, out of range or at odds with another."""


class ModelError(CorefnetError):
    """A model cannot be found, loaded, trained or used for this input."""


class StorageError(CorefnetError):
    """A project's database cannot be written or reached just now, as on a full disk."""


class DownloadError(CorefnetError):
    """A corpus, vector file or encoder could not be fetched."""
