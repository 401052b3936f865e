"""The one error that users are meant to see."""


class PhasescopeError(ValueError):
    """Input or settings that cannot work. The message names the cause and what to do."""
