"""Which identities have fallen silent, decided so that no wrong clock can end the tracks of others."""

import math
import statistics
import time
from collections import OrderedDict
from collections.abc import Sequence

#: An identity is silent after this many times the longest gap that a voyage may have.
PATIENCE = 1.5


class FeedClock:
    """The time that has passed in one source's messages. It never runs back, and a jump counts for little."""

    def __init__(self, max_gap: float, is_live: bool) -> None:
        self.is_live, self.elapsed = is_live, 0.0
        self.heard: OrderedDict[str, tuple[float, float]] = OrderedDict()
        """Identities, the longest silent first, with `elapsed` and the real time when they were heard."""
        self._max_gap, self._mark = max_gap, math.nan

    def note(self, identities: Sequence[str], times: Sequence[float]) -> None:
        """Take in a batch of points."""
        latest = statistics.median_low(times[-9:])
        if not latest <= self._mark:
            step = 0.0 if math.isnan(self._mark) else latest - self._mark
            self.elapsed, self._mark = self.elapsed + min(step, (PATIENCE - 1) * self._max_gap), latest
        stamp = (self.elapsed, time.monotonic())
        for identity in identities:
            self.heard[identity] = stamp
            self.heard.move_to_end(identity)

    def take_silent(self, behind: bool) -> list[str]:
        """Remove and return the silent. While judging is `behind` the feed, real time proves nothing."""
        limit, silent = PATIENCE * self._max_gap, []
        now = time.monotonic() if self.is_live and not behind else -math.inf
        for identity, (elapsed, when) in self.heard.items():
            if max(self.elapsed - elapsed, now - when) <= limit:
                break
            silent.append(identity)
        return self._take(silent)

    def take_oldest(self, share: float) -> list[str]:
        return self._take(list(self.heard)[: round(share * len(self.heard))])

    def _take(self, identities: list[str]) -> list[str]:
        for identity in identities:
            del self.heard[identity]
        return identities
