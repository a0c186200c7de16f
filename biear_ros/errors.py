"""The one exception that users are meant to read."""


class BiearError(ValueError):
    """Something that the user can mend. The message names the cause and the remedy."""
