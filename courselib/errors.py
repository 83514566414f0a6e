"""The one error that bad input raises."""


class ModelError(ValueError):
    """The input cannot be used. The message names the cause and the mend."""
