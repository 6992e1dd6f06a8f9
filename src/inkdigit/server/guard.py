"""What every request passes before any work is done: where it comes from, its size, and room in the queue."""

import asyncio
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkdigit.server.addresses import is_loopback

MAX_BODY_BYTES = 200 * 10**6
MAX_HELD_BYTES = 10**9  # of all bodies together
MAX_REQUESTS = 64  # at work or waiting
SILENT_SECONDS = 30  # that an upload may pause
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

TOO_LARGE = HTTPException(413, f"The request is over the limit of {MAX_BODY_BYTES // 10**6} MB.")
BUSY = HTTPException(429, "The server's queue is full. Try again in a moment.", {"Retry-After": "1"})


class Guard:
    """On loopback it answers only to loopback names, which stops DNS rebinding."""

    def __init__(self, app: ASGIApp, origins: Collection[str], host: str) -> None:
        self._app, self._origins = app, origins
        names = {*LOOPBACK_NAMES, host, *(urlsplit(origin).hostname for origin in origins)}
        self._names = names if is_loopback(host) else None
        self._requests = self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(Headers(scope=scope), scope["method"]):
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, send)
        else:
            await self._admit(scope, receive, send)

    def _refusal(self, headers: Headers, method: str) -> HTTPException | None:
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._names is not None and name.lower() not in self._names:
            return HTTPException(403, f"This server does not answer to {name}. Start it with --allow-origin or --host.")
        if origin == "null":
            return HTTPException(
                403, "A page opened as a file may not call this server. Serve it, and use --allow-origin."
            )
        if origin and origin not in self._origins and origin.partition("://")[2] != host:
            return HTTPException(
                403, f"Pages from {origin} may not call this server. Start it with --allow-origin {origin}."
            )
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > MAX_BODY_BYTES:
            return TOO_LARGE
        return BUSY if method == "POST" and self._requests >= MAX_REQUESTS else None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Counts the body as it comes, since its length may be unstated."""
        size, has_more = 0, True

        async def counted() -> Message:
            nonlocal size, has_more
            try:
                async with asyncio.timeout(SILENT_SECONDS if has_more else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"The upload paused for {SILENT_SECONDS} seconds.") from None
            more, has_more = len(message.get("body", b"")), message.get("more_body", False)
            size, self._held = size + more, self._held + more
            if more and (
                refusal := TOO_LARGE if size > MAX_BODY_BYTES else BUSY if self._held > MAX_HELD_BYTES else None
            ):
                raise HTTPException(refusal.status_code, refusal.detail, refusal.headers)
            return message

        self._requests += 1
        try:
            await self._app(scope, counted, send)
        finally:
            self._requests, self._held = self._requests - 1, self._held - size
