"""How the server is doing: for the page, for a health check and for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Mapping

from wakeline.server.service import Service
from wakeline.server.targets import Record, time_value

#: An overload stays among the warnings for this long. Its count stays for good.
WARNING_SECONDS = 900.0


def health(service: Service) -> Record:
    feed, warnings = service.feed, list(_warnings(service))
    sources = [
        {"name": s.name, "state": s.state, "points": s.points, "failures": s.failures, "problem": s.problem}
        for s in feed.sources
    ]
    return {
        "status": "failed" if not service.thread.is_alive() else "degraded" if warnings else "ok",
        "warnings": warnings,
        "time": None if feed.time is None else time_value(feed.time, bool(service.traffic.dated)),
        "targets": len(service.traffic.latest),
        "new_alerts": service.store.count_new(),
        "points": service.points,
        "judged": service.traffic.judged,
        "points_a_second": round(service.rate, 1),
        "batches": feed.batches,
        "waiting_bytes": feed.inbox.size,
        "sources": sources,
        "dropped": feed.dropped(),
        "overload": service.overload.copy(),
    }


def _warnings(service: Service) -> Iterator[str]:
    if not service.thread.is_alive():
        yield "Judging has stopped after an internal error. Restart the server."
    for source in service.feed.sources:
        if source.problem is not None:
            yield f"{source.name}: {source.problem}."
        elif not source.points and (dropped := source.dropped.copy()):
            yield f"{source.name} has given no position yet, only: {dropped.most_common(1)[0][0]}."
    yield from service.problems.copy().values()
    yield from (f"Lost {count:,} times: {cause}" for cause, count in service.feed.errors.copy().items())
    if service.seconds_since_overload() < WARNING_SECONDS:
        yield from (f"Overload: {count:,} {what}." for what, count in service.overload.copy().items())


def metrics(service: Service) -> str:
    """The Prometheus text format."""
    feed, sources = service.feed, service.feed.sources
    states = Counter(target.state for target in service.traffic.targets())
    points = {source.name: source.points for source in (*sources, service.posted)}
    families = [
        _family("points_total", "Points received.", points, "source"),
        _family("judged_total", "Points that got a verdict.", {"": service.traffic.judged}),
        _family("dropped_total", "Messages and points that were not judged.", feed.dropped(), "cause"),
        _family(
            "overload_total", "What was lost or held up for lack of time.", service.overload.copy(), "kind"
        ),
        _family("errors_total", "Batches lost to an error.", {"": feed.errors.copy().total()}),
        _family("alerts_total", "Alerts raised since the start.", {"": service.raised}),
        _family("new_alerts", "Alerts that nobody has answered.", {"": service.store.count_new()}),
        _family("targets", "Targets on the map.", states, "state"),
        _family(
            "source_up", "1 if a source works.", {s.name: int(s.problem is None) for s in sources}, "source"
        ),
        _family(
            "source_failures_total",
            "Failed or lost connections.",
            {s.name: s.failures for s in sources},
            "source",
        ),
        _family("waiting_bytes", "Input that waits to be judged.", {"": feed.inbox.size}),
        _family("clients", "Readers of the event stream.", {"": len(service.broadcast.clients)}),
    ]
    return "".join(families)


def _family(name: str, meaning: str, values: Mapping[str, int], label: str | None = None) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP wakeline_{name} {meaning}", f"# TYPE wakeline_{name} {kind}"]
    for key, value in values.items():
        text = key.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'wakeline_{name}{{{label}="{text}"}} {value}' if label else f"wakeline_{name} {value}")
    return "\n".join(lines) + "\n"
