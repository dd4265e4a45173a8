"""The options that stand before the command."""

from dataclasses import dataclass

from finlake.config import load_settings
from finlake.engines.session import Session
from finlake.errors import UsageError
from finlake.progress import log_to_stderr
from finlake.schemas.settings import Settings

REJECTED_INPUTS = 3
"""The exit status of a command that finished, but not with every input."""


@dataclass(frozen=True)
class Options:
    lake: str | None
    profile: str | None
    assignments: list[str]
    verbose: bool

    def settings(self, default_profile: str = "local") -> Settings:
        overrides: dict[str, object] = {}
        for assignment in self.assignments:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise UsageError(f"--set takes KEY=VALUE, not {assignment}")
            overrides[key.strip()] = value
        if self.lake is not None:
            overrides["lake"] = self.lake
        if self.verbose:
            overrides["verbose"] = True
        settings = load_settings(self.profile, overrides, default_profile)
        log_to_stderr(settings.verbose)
        return settings

    def session(self) -> Session:
        return Session(self.settings())
