"""Where pieces of work run: in this process, or on Dask."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from wakeline.base.errors import WakelineError, require
from wakeline.base.progress import stage
from wakeline.base.threads import thread_count

Piece = TypeVar("Piece")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


class Cluster:
    """Runs a function on pieces of work, on the workers of a Dask `client` if there is one."""

    def __init__(self, client: Any = None) -> None:
        self.client = client

    def run(self, work: Callable[[Piece], Result], pieces: Sequence[Piece], description: str) -> list[Result]:
        """The result of each piece, in order."""
        results = dict(self.as_finished(work, pieces, description))
        return [results[index] for index in range(len(pieces))]

    def as_finished(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], description: str
    ) -> Iterator[tuple[int, Result]]:
        """The index and result of each piece, as they come."""
        results = enumerate(map(work, pieces)) if self.client is None else self._on_dask(work, pieces)
        with stage(description, len(pieces)) as advance:
            for finished in results:
                advance(1)
                yield finished

    def _on_dask(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece]
    ) -> Iterator[tuple[int, Result]]:
        from dask.distributed import KilledWorker, as_completed

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task's result, `work` is sent once, and unlike scattered data it survives a lost worker.
            shared = self.client.submit(_same, work, pure=False)
        places = {
            self.client.submit(_apply, shared, piece, pure=False): at for at, piece in enumerate(pieces)
        }
        try:
            for future in as_completed(places, loop=self.client.loop):
                yield places.pop(future), future.result()
        except KilledWorker as error:
            raise WakelineError(
                "Every worker that took one piece of the work died, most likely for lack of memory. "
                "Give the workers more, or lower --partition-points."
            ) from error
        finally:
            self.client.cancel(list(places))

    def check_shared(self, folder: Path) -> None:
        """Refuse a folder that some worker does not see."""
        if self.client is not None and not all(self.client.run(Path.is_dir, folder).values()):
            raise WakelineError(
                f"Not every worker sees {folder}. Give --work-dir a folder that they all share."
            )


def _same(value: Any) -> Any:
    return value


def _apply(work: Callable[[Piece], Result], piece: Piece) -> Result:
    return work(piece)


@contextmanager
def connect(scheduler: Any = None, workers: int | None = None) -> Iterator[Cluster]:
    """The cluster at a `scheduler` address (or a Dask client), so many local `workers`, or this process."""
    if scheduler is not None and workers is not None:
        raise WakelineError("Give a scheduler or a number of workers, not both.")
    if workers is None and not isinstance(scheduler, str):
        yield Cluster(scheduler)
        return
    dask = require("dask.distributed", "dask", "Work on several processes")
    with ExitStack() as stack:
        if workers is not None:
            scheduler = stack.enter_context(_local_cluster(dask, thread_count(workers)))
        try:
            client = stack.enter_context(
                dask.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise WakelineError(
                f"No Dask scheduler answers at {scheduler}: {error}. Is it running?"
            ) from error
        with stage("Waiting for a worker"):
            client.wait_for_workers(1)
        yield Cluster(client)


def _local_cluster(dask: Any, workers: int) -> Any:
    threads = str(max(thread_count(None) // workers, 1))
    return dask.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"WAKELINE_THREADS": threads, "POLARS_MAX_THREADS": threads},
    )
