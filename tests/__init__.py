"""A package, so that a dependency's stray `tests` package cannot shadow the helpers here."""
