"""Who may use the server: this machine's own programs and the server's own page, or holders of the token."""

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wakeline.base.errors import WakelineError
from wakeline.server.addresses import is_loopback

MOST_BODY_BYTES = 4 * 2**20
SHORTEST_TOKEN = 12
SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to listen beyond this machine without a token, and refuse a token that is easy to guess."""
    make_one = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
    if token is None and not is_loopback(host):
        raise WakelineError(
            f"Other machines can reach {host or 'every address'}, so it needs a token: "
            f"set WAKELINE_TOKEN or give --token. {make_one}"
        )
    if token is not None and (len(token) < SHORTEST_TOKEN or not all("!" <= c <= "~" for c in token)):
        raise WakelineError(
            f"The token must have at least {SHORTEST_TOKEN} ASCII characters and no spaces. {make_one}"
        )


class Guard:
    """Middleware that checks every request before its body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        if refusal is None:
            await self._app(scope, receive, send_safely)
        else:
            status, detail = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        # The page holds no data, so a link from anywhere may open it, and it can ask for the token.
        is_page = (scope["method"], scope["path"]) == ("GET", "/")
        if self._token is None and not _names_loopback(host):
            return 403, "Without a token this server answers only to localhost. Start it with --token."
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_page
        ):
            return 403, "Other web pages may not use this server."
        if not is_page and not self._accepts(headers.get("authorization", "")):
            return 401, "Send the server's token as the header 'Authorization: Bearer TOKEN'."
        if "transfer-encoding" in headers:
            return 411, "Send the body with a Content-Length."
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return 413, f"A body may have at most {MOST_BODY_BYTES >> 20} MiB. Send it in parts."
        return None

    def _accepts(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        return self._token is None or (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode())
        )


def _names_loopback(host: str) -> bool:
    """A page whose own name has been pointed at 127.0.0.1 still sends that name as its Host."""
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        return False
