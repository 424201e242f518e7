"""The errors that users see, and the wording that they share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user supplied is wrong. The message gives the place, the value, the rule and the fix."""


class RunFailed(Exception):
    """A design has no result, such as a blade that cannot be built. The message is the run's cause."""


class PassingFault(Exception):
    """A run could not be made for a reason that is not the design's, such as no licence. It is tried again."""


class StudyStopped(RuntimeError):
    """Going on would waste runs. Nothing is lost, and the message says how to carry on."""


def hint(name: str, known: Iterable[str]) -> str:
    """What to write instead of an unknown `name`: the nearest known one, or else the list of them."""
    by_lower_case = {str(option).lower(): str(option) for option in known}
    if close := get_close_matches(str(name).lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[close[0]]}'?"
    return f"choose from {listing(by_lower_case.values(), most=20)}" if by_lower_case else "there are none"


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first `most` items, separated by commas, with a count of the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
