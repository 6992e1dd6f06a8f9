import gzip
import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import polars
import pytest
from PIL import Image

import inkdigit
from inkdigit import InkdigitError, load_data
from inkdigit.datasets.dataset import Split
from inkdigit.datasets.opening import open_parts

from writing import encoded

COUNT = 60
HEADER = ",".join(["label", *(f"pixel{index}" for index in range(784))])


@pytest.fixture(scope="module")
def few():
    return inkdigit.load_mnist().test[:COUNT]


def idx(array, code=8):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def write_idx(few, images="d/train-images-idx3-ubyte", labels="d/train-labels-idx1-ubyte", pack=bytes):
    write(images, pack(idx(few.images)))
    write(labels, pack(idx(few.labels.astype(np.uint8))))
    return Path(images).parts[0]


def lines(few, form="{}", separator=",", label_last=False):
    rows = (
        [str(y), *(form.format(v if form == "{}" else v / 255) for v in x.ravel())]
        for x, y in zip(few.images, few.labels, strict=True)
    )
    return [separator.join([*row[1:], row[0]] if label_last else row) for row in rows]


def npz(**arrays):
    np.savez("d.npz", **arrays)
    return "d.npz"


def zipped(few):
    write_idx(few, pack=gzip.compress)
    with zipfile.ZipFile("d.zip", "w") as archive:
        for path in Path("d").iterdir():
            archive.write(path)
    return "d.zip"


def qmnist(few):
    write("d/qmnist-train-labels-idx2-int", idx(np.repeat(few.labels[:, None], 8, 1).astype(">i4"), 0x0C))
    return write("d/qmnist-train-images-idx3-ubyte", idx(few.images))


def parquet(few, name="d/data/train-00000-of-00001.parquet", **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pictures = [{"bytes": encoded(Image.fromarray(image)), "path": None} for image in few.images]
    polars.DataFrame({"image": pictures, "label": few.labels}).write_parquet(name, **options)
    return "d"


def listed(few):
    rows = [
        f"{write(f'd/p/{n}.png', encoded(Image.fromarray(x)))[2:]};{y}"
        for n, (x, y) in enumerate(zip(few.images, few.labels, strict=True))
    ]
    write("d/labels.csv", "\ufeffText of the class\n\nPath;Text\r\n" + "\r\n".join(rows).replace("/", "\\"))
    return "d"


def sorted_columns(few):
    table = polars.DataFrame(few.images.reshape(COUNT, -1), HEADER.split(",")[1:]).with_columns(
        label=few.labels, row_id=7
    )
    table.select(sorted(table.columns)).write_csv("d.csv")
    return "d.csv"


def by_place(few, heading, order=list):
    names = [heading.format(x=x, y=y) for y in range(28) for x in range(28)]
    table = polars.DataFrame(few.images.reshape(COUNT, -1), names).with_columns(label=few.labels)
    table.select(order(table.columns)).write_csv("d.csv")
    return "d.csv"


def pictures(few, folder, by_class=False):
    names = [f"{y}/{row}.png" if by_class else f"{row}.png" for row, y in enumerate(few.labels)]
    for name, image in zip(names, few.images, strict=True):
        write(f"{folder}/{name}", encoded(Image.fromarray(image)))
    return names


def with_metadata(few, folder="d", table="metadata.csv"):
    polars.DataFrame({"file_name": pictures(few, folder), "label": few.labels}).write_csv(f"{folder}/{table}")
    return "d"


FORMS = {
    "idx": write_idx,
    "idx, gzipped": lambda few: write_idx(
        few, "d/train-images-idx3-ubyte.gz", "d/train-labels-idx1-ubyte.gz", gzip.compress
    ),
    "idx, unzipped by a browser": lambda few: write_idx(
        few, "d/train-images-idx3-ubyte.gz", "d/train-labels-idx1-ubyte.gz"
    ),
    "idx, renamed, in torchvision's folders": lambda few: write_idx(
        few, "d/MNIST/raw/train-images.idx3-ubyte", "d/MNIST/raw/train-labels.idx1-ubyte"
    ),
    "idx in a zip": zipped,
    "qmnist": qmnist,
    "npz": lambda few: npz(x_train=few.images, y_train=few.labels, writer_train=few.labels),
    "npz, flat floats and one-hot": lambda few: npz(X=few.images.reshape(COUNT, -1) / 255, y=np.eye(10)[few.labels]),
    "npz, columns": lambda few: npz(x=few.images.reshape(COUNT, 784, 1), y=few.labels),
    "npz, rows": lambda few: npz(x=few.images.reshape(COUNT, 1, 784), y=few.labels),
    "npz, flat colours last": lambda few: npz(x=few.images.reshape(COUNT, 784, 1).repeat(3, 2), y=few.labels),
    "npz, flat colours first": lambda few: npz(x=few.images.reshape(COUNT, 1, 784).repeat(3, 1), y=few.labels),
    "x0y0, x1y0": lambda few: by_place(few, "x{x}y{y}"),
    "x0y0, x0y1": lambda few: by_place(few, "x{x}y{y}", sorted),
    "col_0_row_0": lambda few: by_place(few, "col_{x}_row_{y}"),
    "y0x0": lambda few: by_place(few, "y{y}x{x}", sorted),
    "1x1, 1x2": lambda few: by_place(few, "{y}x{x}"),
    "metadata.csv": with_metadata,
    "kaggle": lambda few: write("d.csv", "\n".join([HEADER, *lines(few), ""])),
    "no header": lambda few: write("d.csv", "\n".join(lines(few))),
    "no header, label last": lambda few: write("d.csv", "\n".join(lines(few, label_last=True))),
    "Excel's Unicode text": lambda few: write("d.txt", "\r\n".join(lines(few, "{}", "\t", True)).encode("utf-16")),
    "0 to 1": lambda few: write("d.csv", "\n".join(lines(few, "{:.6e}"))),
    "pandas": lambda few: write(
        "d.csv", "\n".join(["," + ",".join(map(str, range(785))), *(f"{n},{x}" for n, x in enumerate(lines(few)))])
    ),
    "spreadsheet": lambda few: write(
        "d.csv",
        "\r\n".join(["\ufeff" + HEADER.replace(",", ";"), *lines(few, "{:.4f}", ";"), ";" * 784, ""]).replace(".", ","),
    ),
    "columns sorted by name, with an ID": sorted_columns,
    "parquet": parquet,
    "labels.csv": listed,
    "arrays": lambda few: (few.images[:, None] / np.float32(255), few.labels.tolist()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_images_and_labels(few, form):
    part = open_parts(FORMS[form](few))["train"]
    np.testing.assert_array_equal([part.images[row] for row in range(len(part.images))], few.images)
    assert [*map(str, part.labels)] == [*map(str, few.labels)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_pixel_table_keeps_its_class_names_in_any_encoding(few, encoding):
    names = np.array(["zwölf", "fünf und dreißig"])[few.labels % 2].tolist()
    rows = [name + row[1:] for name, row in zip(names, lines(few), strict=True)]
    assert open_parts(write("d.csv", "\n".join([HEADER, *rows]).encode(encoding)))["train"].labels.tolist() == names


def test_a_name_that_comes_after_much_plain_text_is_read_as_utf8(few, monkeypatch):
    monkeypatch.setattr("inkdigit.rows.SAMPLE_BYTES", 20_000)
    assert open_parts(changed(few, COUNT + 1, lambda x: "零" + x[1:]))["train"].labels[-1] == "零"


def test_pictures_that_a_list_leaves_out_are_named(few):
    assert open_parts(listed(few))["train"].note is None
    for name in ("d/p/late.png", "d/top.JPG", "d/p/._0.png", "d/p/notes.txt"):
        write(name, b"")
    assert f"does not list are left out: 2, such as {Path('d/p/late.png')}." in load_data("d").notes[0]


def test_emnist_is_upright_and_has_its_names(few):
    write("d/emnist-letters-train-images-idx3-ubyte", idx(few.images[:3].transpose(0, 2, 1)))
    write("d/emnist-letters-train-labels-idx1-ubyte", idx(np.uint8([1, 2, 26])))
    part = open_parts("d")["train"]
    np.testing.assert_array_equal(part.images, few.images[:3])
    assert part.labels.tolist() == ["A", "B", "Z"]


def test_parquet_takes_the_hubs_class_names(few):
    names = [f"class {number}" for number in range(10)]
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": names}}}})}
    assert open_parts(parquet(few, metadata=metadata))["train"].labels[0] == "class 7"


def test_class_folders_keep_their_names_and_their_own_test_part(few):
    names = ["零", "=1+1", "item 10", "item 2"]
    for row, image in enumerate(few.images[:40]):
        picture = Image.fromarray(255 - image).resize((150 + row, 200))
        write(f"d/{'test' if row < 8 else 'train'}/{names[row % 4]}/{row}.jpg", encoded(picture, "JPEG"))
    write("d/train/.DS_Store", b"")
    dataset = load_data("d")
    assert dataset.classes == ("=1+1", "item 2", "item 10", "零")
    assert [split.images.shape for split in dataset.splits.values()] == [(29, 28, 28), (3, 28, 28), (8, 28, 28)]
    assert dataset.train.images[:, 0].mean() < 5 < dataset.train.images[:, 14].mean()


def test_a_missing_split_is_seeded_stratified_and_said():
    labels = np.repeat([0, 1, 2], [800, 199, 1])
    images = inkdigit.load_mnist().test.images[:1000]
    first, again = (load_data((images, labels)) for _ in range(2))
    assert [first.class_counts(split) for split in first.splits.values()] == [[612, 152, 1], [68, 17, 0], [120, 30, 0]]
    np.testing.assert_array_equal(first.test.images, again.test.images)
    assert len({image.tobytes() for split in first.splits.values() for image in split.images}) == 1000
    assert "stratified" in first.notes[0]


def lying_npz(few):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "u1", "fortran_order": False, "shape": (10**13, 28, 28)})
    with zipfile.ZipFile("d.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    return "d.npz"


def changed(few, row, change):
    rows = [HEADER, *lines(few)]
    rows[row - 1] = change(rows[row - 1])
    return write("d.csv", "\n".join(rows))


def folders(few, extra):
    for row in range(6):
        write(f"d/{row % 2}/{row}.png", encoded(Image.fromarray(few.images[row])))
    write(extra, b"not a picture")
    return "d"


FAULTS = {
    "images-idx3-ubyte ends in row 2 of the 60": lambda few: write_idx(few, pack=lambda x: x[:1000]),
    "idx1-ubyte is cut short": lambda few: write_idx(few, pack=lambda x: gzip.compress(x)[:-9]),
    "has 60 images but 59 labels": lambda few: npz(x=few.images, y=few.labels[1:]),
    "d.npz: y is pickled": lambda few: npz(x=few.images, y=few.labels.astype(object)),
    "d.npz: x is damaged, or its header claims more": lying_npz,
    "row 1: a pixel is not a number": lambda few: npz(x=few.images * np.nan, y=few.labels),
    "the class 'c' is empty": lambda few: npz(x=few.images, y=few.labels % 2, classes=["a", "b", "c"]),
    "d.csv, row 5 has 784 values": lambda few: changed(few, 5, lambda x: x[:-2]),
    "d.csv, row 55 has 786 values": lambda few: changed(few, 55, lambda x: x + ",0"),
    "d.csv, row 7, column 785: 'NaN'": lambda few: changed(few, 7, lambda x: x[:-1] + "NaN"),
    "d.csv, row 9: the label is empty": lambda few: changed(few, 9, lambda x: x[1:]),
    "d.csv, row 2 has 3 values": lambda few: changed(few, 2, lambda x: x[:5]),
    "d.csv, row 8: the label is missing": lambda few: changed(few, 8, lambda x: "#N/A" + x[1:]),
    "is not text that can be read": lambda few: write("d.csv", gzip.compress("\n".join(lines(few)).encode())),
    "is an empty class": lambda few: folders(few, "d/2/notes.txt"),
    "9.png: The file is not a picture": lambda few: folders(few, "d/1/9.png"),
    "not uint8 (60, 783, 1)": lambda few: npz(x=few.images.reshape(COUNT, -1, 1)[:, 1:], y=few.labels),
    "hold validation images. Move one away": lambda few: (
        [pictures(few, f"d/{x}", True) for x in ("val", "dev")] and "d"
    ),
    "train has no labels": lambda few: [pictures(few, f"d/{x}") for x in ("train", "test", "extra")] and "d",
    "loose.png has no class": lambda few: folders(few, "d/loose.png"),
    "labels.csv, row 2: there is no file 'gone.png'": lambda few: write("labels.csv", "path,text\ngone.png,7"),
    "not a parquet file": lambda few: write("d.parquet", b"<html>"),
    "Did you mean 'fashion-mnist'": lambda few: "fashion_mnist",
}


@pytest.mark.parametrize("message", FAULTS)
def test_bad_data_gets_one_line_with_the_file_row_and_cause(few, refusal, message):
    assert message in refusal("data", "--data", FAULTS[message](few))


def test_a_test_class_that_was_never_trained_on_is_refused(few):
    with pytest.raises(InkdigitError, match="image 1: the class '7' was not trained on"):
        load_data(((few.images, few.labels % 5), (few.images, few.labels)))


@pytest.mark.parametrize("label_last", [False, True])
@pytest.mark.parametrize("paper", [0, 240])
def test_a_label_without_a_heading_is_found_in_rows_sorted_by_class(label_last, paper):
    test = inkdigit.load_mnist().test[:600]
    grain = np.random.default_rng(0).integers(0, 9, test.images.shape, np.uint8)
    images = paper + grain - test.images // 2 if paper else test.images
    ordered = Split(images[test.labels.argsort()], np.sort(test.labels))
    part = open_parts(write("d.csv", "\n".join(lines(ordered, label_last=label_last))))["train"]
    np.testing.assert_array_equal(part.labels, ordered.labels)


def test_each_part_is_framed_by_its_own_look_and_training_rows_are_mixed():
    test = inkdigit.load_mnist().test[:300]
    images, labels = test.images[test.labels.argsort()], np.sort(test.labels)
    dataset = load_data(
        npz(x_train=images, y_train=labels, x_val=images, y_val=labels, x_test=255 - images, y_test=labels)
    )
    np.testing.assert_array_equal(dataset.test.images, images)
    assert len(set(dataset.train.labels[:50])) > 7


def test_one_image_is_not_cut_into_many(few):
    with pytest.raises(InkdigitError, match="looks like one image"):
        open_parts(few.images[0, :16, :16])


def test_columns_of_pixels_can_be_predicted(few):
    np.testing.assert_array_equal(open_parts(few.images.reshape(COUNT, 784, 1))["train"].images, few.images)


def split_list(splits):
    rows = [
        f"{name}/{file},{y}" for name, x in splits for file, y in zip(pictures(x, f"d/{name}"), x.labels, strict=True)
    ]
    write("d/labels.csv", "\n".join(["path,text", *rows]))
    return "d"


def each(save):
    return lambda splits: [save(split, name) for name, split in splits] and "d"


SPLIT_FORMS = {
    "parquet files": each(lambda x, name: parquet(x, f"d/data/{name}-00000-of-00001.parquet")),
    "parquet folders": each(lambda x, name: parquet(x, f"d/{name}/0000.parquet")),
    "class folders": each(lambda x, name: pictures(x, f"d/{name}", by_class=True)),
    "metadata.csv in each": each(lambda x, name: with_metadata(x, f"d/{name}")),
    "labels.csv in each": each(lambda x, name: with_metadata(x, f"d/{name}", "labels.csv")),
    "idx": each(lambda x, name: write_idx(x, f"d/{name}-images-idx3-ubyte", f"d/{name}-labels-idx1-ubyte")),
    "one list": split_list,
    "npz": lambda splits: npz(
        **{f"x_{name}": x.images for name, x in splits}, **{f"y_{name}": x.labels for name, x in splits}
    ),
}


def sizes(parts):
    return {name: len(part.images) for name, part in parts.items()}


@pytest.mark.parametrize("form", SPLIT_FORMS)
@pytest.mark.parametrize(
    "names",
    [
        {"train": "train", "eval": "test"},
        {"train": "train", "eval": "validation", "test": "test"},
        {"training": "train", "val": "validation", "evaluation": "test"},
    ],
    ids=",".join,
)
def test_held_out_images_stay_held_out(few, form, names):
    splits = [(name, few[: 9 - index]) for index, name in enumerate(names)]
    parts = open_parts(SPLIT_FORMS[form](splits))
    assert sizes(parts) == {names[name]: len(split) for name, split in splits}
    assert {str(label) for label in parts["train"].labels} == set("0124579")


@pytest.mark.parametrize("form", ["parquet files", "class folders"])
def test_a_split_of_another_name_is_left_out_with_a_note(few, form):
    parts = open_parts(SPLIT_FORMS[form]([("train", few[:9]), ("test", few[:8]), ("holdout", few[:7])]))
    assert sizes(parts) == {"train": 9, "test": 8}
    assert "holdout" in "".join(part.note or "" for part in parts.values())


def test_shards_of_no_split_are_all_trained_on(few):
    assert sizes(open_parts(SPLIT_FORMS["parquet files"]([("a", few[:9]), ("b", few[:8])]))) == {"train": 17}


@pytest.mark.parametrize("layout", ["d/{0}", "d/{0}/{0}"])
def test_kaggles_folders_are_parts_and_not_classes(few, layout):
    for name, split in (("trainingSet", few), ("testSet", few[:8]), ("trainingSample", few[:4])):
        pictures(split, layout.format(name), by_class=name != "testSet")
    dataset = load_data("d")
    assert dataset.classes == tuple(map(str, np.unique(few.labels)))
    assert sum(map(len, dataset.splits.values())) == COUNT
    assert "testSet has no labels" in " ".join(dataset.notes)


@pytest.mark.parametrize("names", [("bus", "train"), ("bullet train", "bus", "test tube")])
def test_a_class_may_sound_like_a_part(few, names):
    for name in names:
        pictures(few[:5], f"d/{name}")
    assert load_data("d").classes == names
