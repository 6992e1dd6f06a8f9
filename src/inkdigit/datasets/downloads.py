"""The public sets that are known by name, fetched once into the user's cache."""

from dataclasses import dataclass
from pathlib import Path

import pooch
from requests import RequestException

from inkdigit.datasets.formats import emnist
from inkdigit.datasets.formats.idx_folder import read_idx_archive, read_idx_files
from inkdigit.datasets.labelled import Parts
from inkdigit.errors import InkdigitError

IDX_FILES = tuple(f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1"))
PATIENCE_SECONDS = 20
RETRIES = 2


@dataclass(frozen=True)
class Download:
    folder: str
    base: str
    checksums: dict[str, str]  # MD5, as the makers publish them
    classes: tuple[str, ...] = ()


def _idx_checksums(*checksums: str) -> dict[str, str]:
    return dict(zip(IDX_FILES, checksums, strict=True))


EMNIST = Download(
    "emnist", "https://biometrics.nist.gov/cs_links/EMNIST/", {"gzip.zip": "58c8d27c78d21e728a6bc7b3cc06412e"}
)
DOWNLOADS = {
    "fashion-mnist": Download(
        "fashion-mnist",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        _idx_checksums(
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d", "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79", "bb300cfdad3c16e7a12a480ee83cd310",
        ),
        ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ),
    "kmnist": Download(
        "kmnist",
        "http://codh.rois.ac.jp/kmnist/dataset/kmnist/",
        _idx_checksums(
            "bdb82020997e1d708af4cf47b453dcf7", "e144d726b3acfaa3e44228e80efcd344",
            "5c965bf0a639b31b8f53240b1b52f4d7", "7320c461ea6c1c855c0b718fb2a4b134",
        ),
        tuple("おきすつなはまやれを"),
    ),
    **{f"emnist-{split}": EMNIST for split in emnist.CLASSES},
}  # fmt: skip


def read_download(name: str) -> Parts:
    download = DOWNLOADS[name]
    paths = _fetch(name, download)
    if download.classes:
        return {key: part.named(download.classes) for key, part in read_idx_files(paths, name).items()}
    return read_idx_archive(paths[0], name)


def _fetch(name: str, download: Download) -> list[Path]:
    """A cached file with the wrong checksum is fetched again, and a wrong download is never kept."""
    registry: dict[str, str | None] = {file: f"md5:{checksum}" for file, checksum in download.checksums.items()}
    cache = pooch.create(pooch.os_cache("inkdigit"), download.base, env="INKDIGIT_CACHE")
    cache = pooch.Pooch(cache.abspath / download.folder, download.base, registry, retry_if_failed=RETRIES)
    pooch.get_logger().setLevel("WARNING")
    downloader, paths = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=PATIENCE_SECONDS), []
    for file in registry:
        try:
            paths.append(Path(cache.fetch(file, downloader=downloader)))
        except (RequestException, ValueError) as error:
            cause = "it cannot be reached" if isinstance(error, RequestException) else f"{file} has the wrong checksum"
            raise InkdigitError(
                f"Cannot download {name} from {download.base}: {cause}. "
                f"Get {', '.join(registry)} another way, and put them in {cache.abspath}."
            ) from None
    return paths
