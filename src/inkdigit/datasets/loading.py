"""`load_data`: any data as prepared splits."""

from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.mnist import IMAGE_SIZE, NAME, load_mnist
from inkdigit.datasets.names import Data, data_name, is_mnist


def load_data(data: Data = NAME, size: tuple[int, int] | None = None) -> Dataset:
    """A name, a file, a folder or arrays, as `train` sees them. `size` is the images' height and width."""
    if isinstance(data, Dataset):
        return data
    if is_mnist(data) and size in (None, IMAGE_SIZE):
        return load_mnist()
    from inkdigit.datasets.assembling import assemble, digest_of  # OpenCV, which MNIST does not need
    from inkdigit.datasets.opening import open_parts

    parts = open_parts(data)
    return assemble(parts, data_name(data), digest_of(parts), size)
