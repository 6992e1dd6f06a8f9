"""Two pools of threads, so that a drawing never waits behind a long PDF."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from inkdigit.errors import LimitError
from inkdigit.machine import usable_cores
from inkdigit.pictures.pages import PageSource, pages_of
from inkdigit.pictures.sources import is_small
from inkdigit.server.uploads import Upload

MAX_PAGES = 1_000  # in one request

Result = TypeVar("Result")


class ThreadPools:
    def __init__(self) -> None:
        self._cores = usable_cores()
        self._quick, self._slow = ThreadPoolExecutor(self._cores), ThreadPoolExecutor(self._cores)

    async def run(self, work: Callable[[], Result], is_quick: bool = False) -> Result:
        return await self._submit(work, is_quick)

    def _submit(self, work: Callable[[], Result], is_quick: bool) -> asyncio.Future[Result]:
        return asyncio.wrap_future((self._quick if is_quick else self._slow).submit(work))

    async def pages(self, uploads: list[Upload]) -> list[tuple[PageSource, bool]]:
        """Every page, and whether it is quick to read. None is decoded yet."""
        pages: list[tuple[PageSource, bool]] = []
        for upload in uploads:
            if is_small(upload.content):
                pages.append((PageSource(upload.content, 0, name=upload.name, frame=0), True))
            else:
                pages += [(page, False) for page in await self.run(partial(pages_of, upload.content, upload.name))]
            if len(pages) > MAX_PAGES:
                raise LimitError(f"The request is over the limit of {MAX_PAGES:,} pages.")
        return pages

    async def each(
        self, work: Callable[[PageSource], Result], pages: list[tuple[PageSource, bool]]
    ) -> AsyncIterator[Result]:
        """Yield each page's result in order. A request queues one page for each core, so requests take turns."""
        pending: deque[asyncio.Future[Result]] = deque()
        try:
            for page, is_quick in pages:
                pending.append(self._submit(partial(work, page), is_quick))
                if len(pending) >= self._cores:
                    yield await pending.popleft()
            while pending:
                yield await pending.popleft()
        finally:
            for future in pending:
                future.cancel()
