"""What the times seen so far say about how far to work ahead, and how long a run may take."""

import math

_HANG_FACTOR, _HANG_SECONDS = 100, 86_400.0
_QUICK_SECONDS, _ENOUGH_RUNS = 0.05, 8


class Pace:
    def __init__(self) -> None:
        self.runs = 0  # that succeeded
        self._total = self._longest = 0.0
        self._proposing = 1.0  # seconds; the first proposal pays for imports

    def see_run(self, seconds: float) -> None:
        self.runs += 1
        self._total += seconds
        self._longest = max(self._longest, seconds)

    def see_proposal(self, seconds: float) -> None:
        self._proposing = 0.7 * self._proposing + 0.3 * seconds

    @property
    def quick(self) -> bool:
        """Whether runs are so short that handing them over one by one would show."""
        return self.runs >= _ENOUGH_RUNS and self._total < _QUICK_SECONDS * self.runs

    @property
    def hang_seconds(self) -> float | None:
        """The timeout of an evaluator that states none: long, since its first results may have come from a cache."""
        return float(round(max(_HANG_FACTOR * self._longest, _HANG_SECONDS))) if self.runs >= 3 else None

    def lead(self, slots: int) -> int:
        """How many designs to hold ready, so that workers which fall free during a proposal need not wait.

        A design proposed early misses the latest results, so there is none where waiting would cost under 1 %.
        """
        if slots == 1 or self._total <= _QUICK_SECONDS * self.runs:
            return 0
        waiting = self._proposing * self.runs / self._total
        return min(math.ceil(2 * waiting * slots), slots) if waiting > 0.01 else 0
