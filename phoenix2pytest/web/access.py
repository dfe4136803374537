"""Who may use the server. Every request passes through `Gate`."""

import hmac
import time
from ipaddress import ip_address

from fastapi import HTTPException, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phoenix2pytest.web.pages import error_response

MAX_BODY_BYTES = 1024 * 1024
SESSION_COOKIE = "p2p_session"
SESSION_SECONDS = 12 * 60 * 60

_OPEN_PATHS = ("/health", "/sign-in", "/static/style.css", "/static/icon.svg")
_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, "The request is over 1 MiB. Send less at a time.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        request = Request(scope)
        refusal = self._refusal(request)
        respond = error_response(request, refusal) if refusal else self._app
        await respond(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        if not self._token and not _is_local(request):
            return HTTPException(
                403, "This server answers only on localhost. To share it, set P2P_API_TOKEN."
            )
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and is_token(bearer, self._token):
            return None
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return HTTPException(403, "This server takes no posts from other sites.")
        if not self._token or request.scope["path"] in _OPEN_PATHS or self._has_session(request):
            return None
        return HTTPException(
            401,
            "Send the server's P2P_API_TOKEN as `Authorization: Bearer <token>`.",
            {"www-authenticate": "Bearer"},
        )

    def _has_session(self, request: Request) -> bool:
        cookie = request.cookies.get(SESSION_COOKIE, "")
        expiry = cookie.partition(".")[0]
        return _same(cookie, _session(self._token, expiry)) and int(expiry) > time.time()


def is_token(given: str, token: str) -> bool:
    return bool(token) and _same(given.strip(), token)


def start_session(request: Request, response: Response, token: str) -> None:
    """The cookie is signed, not stored: it holds across restarts, and not across a new token."""
    response.set_cookie(
        SESSION_COOKIE,
        _session(token, str(int(time.time()) + SESSION_SECONDS)),
        max_age=SESSION_SECONDS,
        httponly=True,
        # Behind a proxy, only the browser knows whether it is using TLS.
        secure=request.headers.get("origin", request.scope["scheme"]).startswith("https"),
    )


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback


def _is_local(request: Request) -> bool:
    """The host name counts too: any site can point a name of its own at 127.0.0.1."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    proxied = "forwarded" in request.headers or "x-forwarded-for" in request.headers
    client = request.client.host if request.client else ""
    return is_loopback(client) and is_loopback(name) and not proxied


def _is_cross_site(request: Request) -> bool:
    # This header comes first because it stays right when a proxy rewrites the host.
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _session(token: str, expiry: str) -> str:
    return f"{expiry}.{hmac.digest(token.encode(), expiry.encode(), 'sha256').hex()}"


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
