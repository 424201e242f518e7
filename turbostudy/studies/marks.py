"""Words and flags by which a table or a solver says that a run failed."""

import re
from functools import lru_cache

FAILURE = re.compile(
    r"fail(ed|ure)?|error|diverg(ed|ing|ence)|crashed|aborted|killed|timed?[ _-]?out"
    r"|(did[ _-]not|not|non?|un)[ _-]?converg(ed?|ence)",
    re.IGNORECASE,
)
_SUCCESS = re.compile(r"\s*(converged|ok|success)|.*\b(no|without|0|relative|absolute) (error|fail)", re.IGNORECASE)
_FLAG = re.compile(r"((is|has|run|solver|solution)[ ._])?(?P<word>failed|diverged|crashed|converged|success)\W*")
_YES, _NO = ("1", "1.0", "true", "yes", "y", "wahr", "vrai"), ("0", "0.0", "false", "no", "n", "falsch", "faux")
ANSWERS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


@lru_cache(maxsize=4096)
def failing_answer(name: str) -> float | None:
    """1 for a flag such as `failed`, 0 for one such as `converged`, and None for any other name."""
    flag = _FLAG.fullmatch(name.casefold())
    return None if flag is None else float(flag["word"] not in ("converged", "success"))


def is_mark(name: str) -> bool:
    return name.casefold() == "status" or failing_answer(name) is not None


def speaks_of_failure(text: str) -> bool:
    """True of "not_converged" and "Failed (mesh)", but not of "converged (error < 1e-6)"."""
    words = re.search(rf"\b({FAILURE.pattern})\b", text.replace("_", " "), re.IGNORECASE)
    return bool(words) and not _SUCCESS.match(text)
