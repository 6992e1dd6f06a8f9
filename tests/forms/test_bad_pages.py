import json
import random
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image, ImageFilter, ImageOps

import inkdigit
from inkdigit.forms.alignment import Aligner
from inkdigit.pictures.pages import PageSource

import made_up_sheets as sheets
from writing import encoded, shadowed, written


@pytest.mark.parametrize("size", [(1, 1), (600, 1), (1, 600), (9000, 20)])
def test_a_sliver_in_the_folder_is_one_error_row(cli, exam, fill, size):
    Path("scans").mkdir()
    Image.new("L", size, 255).save("scans/1.png")
    fill(exam, id="00471256").save("scans/2.png")
    result = cli("read", "scans", "--form", exam.save(Path("form")), "--format", "jsonl")
    sliver, sheet = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, sheet["fields"]["id"]["text"]) == (1, "00471256")
    assert f"only {size[0]} x {size[1]} pixels" in sliver["message"]


def failing(function, is_spoilt):
    def call(*arguments):
        if is_spoilt(*arguments):
            raise ValueError("two\nlines")
        return function(*arguments)

    return call


def test_an_unforeseen_fault_in_a_form_costs_one_page(lab, fill, monkeypatch):
    monkeypatch.setattr(Aligner, "align", failing(Aligner.align, lambda _, page: page.ink.shape[1] < 500))
    pages = written("4"), fill(lab, id="00471256")
    bad, good = inkdigit.read_stack(*pages, form=lab.save(Path("form"))).sheets
    assert (bad.message, good.values["id"].text) == (
        "inkdigit failed on this page (ValueError: two lines).",
        "00471256",
    )


def test_an_unforeseen_fault_costs_one_page_in_the_command_and_the_server_alike(cli, monkeypatch):
    monkeypatch.setattr(PageSource, "load", failing(PageSource.load, lambda page: page.file == "bad.png"))
    names, picture = ("bad.png", "good.png"), encoded(written("42"))
    for name in names:
        Path(name).write_bytes(picture)
    client, files = TestClient(inkdigit.create_app(), "http://localhost"), [("file", (x, picture)) for x in names]
    cli("read", *names, "--out", "table.jsonl")
    for lines in (cli("read", *names, "--format", "jsonl").stdout, Path("table.jsonl").read_text()):
        assert [json.loads(line)["status"] for line in lines.splitlines()] == ["error", "ok"]
    assert [x["status"] for x in client.post("/v1/read", files=files).json()["results"]] == ["error", "ok"]
    bad, good = (client.post("/page/read", files=[x]).json()["sheets"][0] for x in files)
    assert ("ValueError" in bad["message"], good["values"]["1"]["text"]) == (True, "42")


@pytest.mark.parametrize("has_form", [True, False])
def test_a_black_or_blurred_sheet_is_an_error_and_a_blank_back_is_not(exam, fill, has_form):
    sheet, paper = fill(exam, id="00471256", q1="7"), Image.new("L", exam.blank.size, 245)
    grain = Image.fromarray(np.random.default_rng(0).integers(8, 14, (1170, 1654), np.uint8))
    spoilt = [Image.new("L", sheet.size), grain, *(x.filter(ImageFilter.GaussianBlur(20)) for x in (exam.blank, sheet))]
    backs = [
        paper,
        shadowed(paper),
        Image.blend(paper, ImageOps.mirror(sheet).filter(ImageFilter.GaussianBlur(1.5)), 0.1),
        *(sheets.captured(paper, random.Random(seed), is_photo=False) for seed in range(2)),
        sheets.captured(paper, random.Random(0), is_photo=True),
    ]
    read = inkdigit.read_stack(*spoilt, *backs, form=exam.save(Path("form")) if has_form else None).sheets
    assert [x.message.split()[4] for x in read[:3]] == ["dark", "dark", "blurred"]
    assert read[3].status in ("error", "unsure")  # without a form, a smudge may be offered as a doubtful number
    assert [x.message for x in read[4:]] == [None] * len(backs)
