"""What scanners and fax machines do in a TIFF: previews and masks among the pages, and pixels that are not square."""

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from inkdigit.errors import InkdigitError

PREVIEW, MASK = 0b001, 0b100  # in a frame's NewSubfileType
OBLONG_PIXELS = (1.4, 4.5)  # ratios of the two resolutions that are believed; a fax has 204 by 98 dpi


def page_frames(image: TiffImageFile, at_most: int) -> list[int]:
    """The frames that are pages. One that cannot be reached is among them, so that loading it reports the damage."""
    kinds: dict[int, int] = {}
    for frame in range(at_most):
        try:
            image.seek(frame)
        except EOFError:
            if image.tag_v2.next:  # Pillow stops without a word at a directory that is cut short
                kinds[frame] = 0
            break
        except Exception:  # decoders raise many kinds for damaged data, and Pillow has no mode for a mask
            if not _kind(image) & MASK or kinds.get(frame - 1, 0) & MASK:
                kinds[frame] = 0
                break
        kinds[frame] = _kind(image)
    return [frame for frame, kind in kinds.items() if not kind & (PREVIEW | MASK)] or list(kinds)


def seek_page(image: TiffImageFile, frame: int) -> None:
    try:
        image.seek(frame)
    except EOFError:
        raise InkdigitError("The file is damaged or cut short: this page and any after it are missing.") from None


def stretch_to_square(image: Image.Image) -> tuple[float, float]:
    """How much wider and taller the picture must be drawn for its pixels to be square."""
    if not isinstance(image, TiffImageFile):
        return 1, 1
    across, down = (float(image.tag_v2.get(tag, 1)) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution))
    if not (min(across, down) > 0 and OBLONG_PIXELS[0] < max(across, down) / min(across, down) < OBLONG_PIXELS[1]):
        return 1, 1
    if image.tag_v2[ExifTags.Base.ImageWidth] != image.width:  # Pillow has turned it upright
        across, down = down, across
    return max(down / across, 1), max(across / down, 1)


def _kind(image: TiffImageFile) -> int:
    return int(image.tag_v2.get(ExifTags.Base.NewSubfileType, 0))
