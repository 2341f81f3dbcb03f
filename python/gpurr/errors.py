"""The library's errors. Each kind is one of the command's exit statuses."""


class Error(Exception):
    """`message` names the cause. `advice` says what to try next, and may be empty."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message, advice)
        self.message = message
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.message}\ntry: {self.advice}" if self.advice else self.message


class FindingError(Error):
    """The workload is at fault: it cannot run in the partition, faulted or got stuck."""


class BadInputError(Error, ValueError):
    """The caller's mistake: an option, a file or a partition."""


class UnavailableError(Error):
    """This machine cannot do it."""


class BugError(Error):
    """gpurr's own mistake."""
