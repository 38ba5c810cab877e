"""The HTTP API and the live page."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from fastapi.security import HTTPBearer

from wakeline.base.errors import WakelineError
from wakeline.server import status
from wakeline.server.guard import Guard
from wakeline.server.outlets import MOST_CLIENTS, Client
from wakeline.server.schemas import MOST_POSTED_POINTS, Alert, Point, Track, frame_of
from wakeline.server.service import Service
from wakeline.server.store import Status
from wakeline.server.targets import Record
from wakeline.server.traffic import MOST_TARGETS
from wakeline.server.view import View, by_urgency, live_page

router = APIRouter()


async def _service(request: Request) -> Service:
    return request.app.state.service


Live = Annotated[Service, Depends(_service)]
Search = Annotated[str, Query(max_length=200, description="Part of a name or an id, in any letter case.")]
AlertId = Annotated[int, Path(ge=1, lt=2**62)]
Edge = Annotated[float, Query(ge=-1e15, le=1e15)]


def make_app(service: Service, *, title: str, token: str | None, tiles: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        service.stop()

    # The usual documentation pages load their scripts from the internet, so only /openapi.json is served.
    app = FastAPI(
        title="Wakeline", version=version("wakeline"), docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.service, app.state.view, app.state.page = service, View(service, title, tiles), live_page(tiles)
    app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])
    app.add_middleware(Guard, token=token)
    for kind in (RequestValidationError, WakelineError, sqlite3.Error):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Any) -> Response:
    if not isinstance(error, RequestValidationError):
        return JSONResponse({"detail": str(error)}, 500)
    first = error.errors()[0]
    place = " ".join(map(str, first["loc"]))
    return JSONResponse({"detail": f"{place}: {first['msg']}."}, 422)


@router.post("/api/points", status_code=202)
def post_points(
    service: Live, points: Annotated[list[Point], Body(max_length=MOST_POSTED_POINTS, fail_fast=True)]
) -> dict[str, int]:
    """Add raw points to the feed. They are cleaned and judged like those of any source."""
    try:
        frame = frame_of(points, service.traffic.geographic)
    except WakelineError as error:
        raise HTTPException(422, str(error)) from error
    if not service.feed.inbox.offer(service.posted, frame, "posts"):
        raise HTTPException(503, "The server is behind. Send these points again.", {"Retry-After": "1"})
    return {"accepted": len(points)}


@router.get("/api/tracks", response_model=list[Track], response_model_exclude_unset=True)
def get_tracks(
    service: Live, search: Search = "", limit: Annotated[int, Query(ge=1, le=MOST_TARGETS)] = 1000
) -> list[Record]:
    """The targets on the map, outliers first."""
    traffic, wanted = service.traffic, search.casefold()
    targets = traffic.targets()
    if wanted:
        targets = [
            t for t in targets if wanted in f"{t.track_id} {traffic.names.get(t.identity, '')}".casefold()
        ]
    return [{**traffic.record(target), "alert": target.alert} for target in by_urgency(targets)[:limit]]


@router.get("/api/tracks/{track_id:path}", response_model=Track, response_model_exclude_unset=True)
def get_track(service: Live, track_id: str) -> Record:
    """One target, with its trail and its p-value over time. Write the # of an id as %23."""
    traffic = service.traffic
    if (target := traffic.target(track_id)) is None:
        raise HTTPException(404, "No target on the map has that id.")
    return {**traffic.record(target), "alert": target.alert, "trail": target.trail_record(traffic.geographic)}


@router.get("/api/alerts", response_model=list[Alert], response_model_exclude_unset=True)
def get_alerts(
    service: Live,
    search: Search = "",
    status: Status | None = None,
    before: Annotated[int | None, Query(ge=1, lt=2**62, description="Only lower ids: the next page.")] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> list[Record]:
    """The alerts, newest first, also those from before a restart."""
    return service.store.latest(limit, status=status, search=search, before=before)


@router.get("/api/alerts/{id}", response_model=Alert, response_model_exclude_unset=True)
def get_alert(service: Live, id: AlertId) -> Record:
    """One alert, with its trail."""
    if (alert := service.alert(id)) is None:
        raise HTTPException(404, "There is no alert with that id.")
    return alert


@router.post("/api/alerts/{id}/acknowledge", response_model=Alert, response_model_exclude_unset=True)
def acknowledge(service: Live, id: AlertId) -> Record:
    """Note that someone has seen an alert."""
    service.acknowledge(id)
    return get_alert(service, id)


@router.post("/api/alerts/{id}/ordinary", response_model=Alert, response_model_exclude_unset=True)
def mark_ordinary(service: Live, id: AlertId) -> Record:
    """Teach the model that tracks like this alert's are ordinary."""
    service.mark_ordinary(id)
    return get_alert(service, id)


@router.get(
    "/api/stream", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
async def stream(service: Live, verdicts: bool = False) -> Response:
    """Server-sent events: `alert`, and with `verdicts` a `verdict` for each change of state or route.

    A client that falls behind gets `overflow`, with the number of events that it missed.
    """
    clients = service.broadcast.clients
    if len(clients) >= MOST_CLIENTS:
        service.overload["stream clients turned away"] += 1
        raise HTTPException(503, f"The stream has its {MOST_CLIENTS} clients already.")

    async def events() -> AsyncIterator[str]:
        client = Client({"alert", "verdict"} if verdicts else {"alert"})
        clients.add(client)
        try:
            async for chunk in client.chunks():
                yield chunk
        finally:
            clients.discard(client)

    return StreamingResponse(events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/health")
def health(service: Live) -> JSONResponse:
    """`status` is ok, degraded (see `warnings`) or, with code 503, failed."""
    report = status.health(service)
    return JSONResponse(report, 503 if report["status"] == "failed" else 200)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Live) -> Response:
    """Counters and gauges for Prometheus."""
    return Response(status.metrics(service), media_type="text/plain; version=0.0.4")


@router.get("/", include_in_schema=False)
async def page(request: Request) -> Response:
    return HTMLResponse(request.app.state.page)


@router.get("/api/map", include_in_schema=False)
def page_map(request: Request) -> Response:
    return JSONResponse(request.app.state.view.map())


@router.get("/api/picture", include_in_schema=False)
def page_picture(
    request: Request, west: Edge = 0, south: Edge = 0, east: Edge = 0, north: Edge = 0
) -> Response:
    return JSONResponse(request.app.state.view.picture(west, south, east, north))
