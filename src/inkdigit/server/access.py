"""The token that lets people in when the server is open to a network."""

import hashlib
import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE_SECONDS = 365 * 24 * 3600
CHALLENGE = {"WWW-Authenticate": "Bearer"}
NO_TOKEN = "This server needs its token. Send the header Authorization: Bearer TOKEN, or add ?token=TOKEN."
NO_TOKEN_PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>inkdigit</title><body style="font-family: system-ui, sans-serif"><h1>This page needs its token</h1>
<p>Open the whole address that <code>inkdigit serve</code> printed, or scan its QR code.
<p>If the server was started again, it has a new address. Your jobs are still in this browser."""


class TokenCheck:
    """The token comes in the address or a header. A browser then gets a cookie for its further requests."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._digest = app, _digest(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removeprefix(scope.get("root_path", "")) == "/health":
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        # A browser sends a host's cookies to all of its ports, where other servers may have other tokens.
        cookie = f"inkdigit-{_digest(request.headers.get('host', ''))[:8]}"
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                attributes = f"Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", f"{cookie}={self._digest}; {attributes}")
            await send(message)

        if self._is_right(_digest(request.query_params.get("token", ""))):
            await self._app(scope, receive, send_with_cookie)
        elif self._is_right(_digest(bearer) if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            await self._app(scope, receive, send)
        elif "text/html" in request.headers.get("accept", ""):
            await HTMLResponse(NO_TOKEN_PAGE, 401, CHALLENGE)(scope, receive, send)
        else:
            await JSONResponse({"detail": NO_TOKEN}, 401, CHALLENGE)(scope, receive, send)

    def _is_right(self, digest: str) -> bool:
        return hmac.compare_digest(digest.encode(errors="replace"), self._digest.encode())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
