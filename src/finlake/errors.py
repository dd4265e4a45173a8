"""Failures that carry a message for the user."""


class FinlakeError(Exception):
    """The command cannot go on. Exit status 1."""


class UsageError(FinlakeError):
    """The command or its settings are wrong. Exit status 2."""


class BadInput(FinlakeError):
    """One file, row or document cannot be used. It goes to `rejects`, and the rest go on."""


DOCUMENT_FAULTS = (BadInput, ArithmeticError, LookupError, RecursionError, ValueError)
"""What one document can cause in a parser. Anything else, such as an `OSError`, fails the batch."""


def reason_for(error: Exception) -> str:
    if isinstance(error, BadInput):
        return str(error)
    return f"finlake failed on this input ({type(error).__name__}: {error!s:.200}); please report it with the file"
