"""How large a design may be. Past these sizes it is refused before any memory is taken."""

from numbers import Integral

from turbostudy.errors import InputError

MAX_RUNS = 1_000_000
MAX_FACTORS = 1000
MAX_VALUES = 30_000_000  # runs times factors


def check_size(runs: int, factors: int, fix: str = "ask for fewer") -> None:
    if not all(isinstance(each, Integral) and each >= 1 for each in (runs, factors)):
        raise InputError(f"a design needs whole numbers of runs and factors, each at least 1, not {runs} and {factors}")
    if factors > MAX_FACTORS:
        raise InputError(f"a design takes up to {MAX_FACTORS:,} factors, not {factors:,}; screen them in groups")
    if runs > (most := min(MAX_RUNS, MAX_VALUES // factors)):
        raise InputError(f"it takes {runs:,} runs, and the limit with {factors} factors is {most:,}; {fix}")
