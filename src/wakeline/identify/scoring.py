"""From windows to evidence and t-vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wakeline.base.threads import run_blocks
from wakeline.identify.evidence import Evidence, add_up
from wakeline.identify.features import Extractor, blocks_of
from wakeline.identify.members import Blend, Vote
from wakeline.identify.novelty import Novelty
from wakeline.identify.scaling import Scaler, bounded
from wakeline.identify.windows import Windows, cut
from wakeline.tracks.collection import Tracks

#: No single window rules a type out: its probability counts as at least this.
LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Scorer:
    """Everything that is learned before calibration. Member `i` has not seen fold `i`."""

    window: float
    extractor: Extractor
    scaler: Scaler
    columns: np.ndarray
    """The features that the members take."""
    members: tuple[Blend | Vote, ...]
    novelty: Novelty
    without_fold: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.window < np.inf:
            raise ValueError("the window has no length")

    def blind_to(self, fold: int) -> "Scorer":
        """The part of this scorer that has not seen a fold."""
        return replace(self, members=self.members[fold : fold + 1], without_fold=fold)

    def evidence(self, tracks: Tracks, threads: int | None, description: str | None = None) -> Evidence:
        windows, shares, _ = cut(tracks, self.window)
        rows = self.window_evidence(tracks, windows, threads, description)
        return Evidence(add_up(rows, windows.owner, shares, len(tracks)))

    def window_evidence(
        self, tracks: Tracks, windows: Windows, threads: int | None, description: str | None = None
    ) -> np.ndarray:
        """A row of `Evidence` a window; all 0 for one that cleaning leaves too short."""
        return self._each(self.judge, tracks, windows, threads, description)

    def t_vectors(self, tracks: Tracks, threads: int | None) -> np.ndarray:
        """The mean over each track's windows of the first member's bottleneck; NaN without a window."""
        windows, shares, _ = cut(tracks, self.window)
        sums = add_up(self._each(self.embed, tracks, windows, threads), windows.owner, shares, len(tracks))
        return sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)

    def judge(self, scaled: np.ndarray) -> np.ndarray:
        inputs = bounded(scaled[:, self.columns])
        probabilities = np.mean([member.probabilities(inputs) for member in self.members], axis=0)
        strangeness = self.novelty.distances(scaled, self.without_fold)
        return np.column_stack([strangeness, np.log(probabilities + LEAST_PROBABILITY)])

    def embed(self, scaled: np.ndarray) -> np.ndarray:
        member = self.members[0]
        return member.network.layer(bounded(scaled[:, self.columns]), member.bottleneck_layer)

    def _each(
        self,
        rows_of: Callable[[np.ndarray], np.ndarray],
        tracks: Tracks,
        windows: Windows,
        threads: int | None,
        description: str | None = None,
    ) -> np.ndarray:
        """For each window a 1 and then its row, or zeros. Features exist only a block at a time."""

        def work(block: slice) -> np.ndarray:
            scaled = self.scaler.scale(self.extractor.of_windows(tracks, windows[block], 1))
            usable = ~np.isnan(scaled).all(axis=1)
            return np.column_stack([usable, rows_of(scaled)]) * usable[:, None]

        return np.vstack(run_blocks(work, blocks_of(windows) or [slice(0, 0)], threads, description))
