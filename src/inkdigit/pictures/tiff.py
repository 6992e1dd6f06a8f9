"""The pages of a TIFF. Scanners also keep previews and masks as frames, and those are no pages."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

from PIL import ExifTags, Image

PREVIEW_OR_MASK = 0b101  # in a frame's NewSubfileType


def count_tiff_pages(image: Image.Image, at_most: int) -> int:
    """A page that cannot be reached is counted too, so that loading it reports the damage."""
    pages = 0
    with suppress(Exception):  # decoders raise many kinds for damaged data
        for _ in islice(_visit_pages(image), at_most):
            pages += 1
        return max(pages, 1)
    return pages + 1


def seek_tiff_page(image: Image.Image, index: int) -> None:
    if next(islice(_visit_pages(image), index, None), None) is None:
        image.seek(0)  # a file with nothing but a preview still shows that
        if index:
            raise EOFError(f"there is no page {index + 1}")


def _visit_pages(image: Image.Image) -> Iterator[int]:
    for frame in count():
        try:
            image.seek(frame)
        except EOFError:
            return
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & PREVIEW_OR_MASK:  # type: ignore[attr-defined]
            yield frame
