"""Failures that carry a message for the user."""


class FinlakeError(Exception):
    """The command cannot go on. Exit status 1."""


class UsageError(FinlakeError):
    """The command or its settings are wrong. Exit status 2."""


class BadInput(FinlakeError):
    """One file, row or document cannot be used. It goes to `rejects`, and the rest go on."""
