import base64
import json
import socket
import struct
import subprocess
import sys
import time
import zlib
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import inkdigit
from inkdigit.server.guard import MAX_BODY_BYTES, MAX_REQUESTS

from writing import encoded, written

PICTURE = encoded(written("7.5"))
BASE64 = base64.b64encode(PICTURE).decode()
DATA_URL = f"data:image/png;base64,{BASE64}"
PAGE_ROUTES = ("read", "boxes", "verdict", "results.csv", "open-results", "reference", "headings", "form", "open-form")


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as client:
        yield client


def pdf(page, count):
    return encoded(page, "PDF", save_all=True, append_images=[page] * (count - 1), resolution=200)


@pytest.mark.parametrize(
    "body",
    [
        {"content": PICTURE},
        {"content": PICTURE, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"files": {"file": ("数.png", PICTURE)}},
        {"content": DATA_URL},
        {"content": f"image={DATA_URL}"},
        {"json": DATA_URL},
        {"json": {"image": DATA_URL, "id": 3}},
        {"data": {"image": DATA_URL}},
        {"files": {"image": (None, DATA_URL)}},
        {"content": base64.encodebytes(PICTURE)},
        {"content": f"id=3&image={BASE64}"},
        {"json": {"id": "f" * 64, "image": base64.urlsafe_b64encode(PICTURE).decode().rstrip("=")}},
        {"json": {"id": "f" * 64, "image": DATA_URL, "strokes": []}},
        {"content": encoded(written("7.5"), "PPM")},
    ],
)
def test_every_way_to_send_a_picture_gives_what_the_command_prints(client, cli, body):
    written("7.5").save("picture.png")
    (result,) = client.post("/v1/read", **body).json()["results"]
    assert result | {"file": "picture.png"} == json.loads(cli("read", "picture.png", "--format", "jsonl").stdout)


def test_strokes_read_as_they_do_in_python(client):
    strokes = [[[10, 10], [40, 10], [22, 60]], [[70, 10], [70, 60]]]
    expected = json.loads(json.dumps(inkdigit.read(strokes).to_dict()))
    assert expected["text"] == "71"
    for body in ({"strokes": strokes}, strokes):
        assert client.post("/v1/read", json=body).json() == {"results": [expected]}
    (result,) = client.post("/v1/read", json={"strokes": strokes, "pattern": r"\d{5}"}).json()["results"]
    assert result["status"] == "unsure"


def test_a_pattern_may_be_in_the_query_or_the_body(client):
    for options in (
        {"params": {"pattern": r"\d"}, "content": PICTURE},
        {"json": {"image": DATA_URL, "pattern": r"\d"}},
    ):
        assert (
            client.post("/v1/read", **options).json()["results"][0]["numbers"][0]["reason"]
            == "does not fit the pattern"
        )


def test_each_page_has_a_result_and_one_bad_file_costs_no_others(client):
    files = [("file", ("a.pdf", pdf(written("35"), 2))), ("file", ("b.png", b"damaged"))]
    results = client.post("/v1/read", files=files).json()["results"]
    assert [(x["file"], x["page"], x["text"]) for x in results] == [
        ("a.pdf", 1, "35"),
        ("a.pdf", 2, "35"),
        ("b.png", 1, ""),
    ]
    assert results[2]["status"] == "error"


@pytest.mark.parametrize("lost", [8, 60, len(PICTURE) + 30])
def test_an_upload_that_is_cut_short_does_not_pass_for_fewer_files(client, lost):
    request = client.build_request("POST", "/v1/read", files=[("file", (name, PICTURE)) for name in "ab"])
    headers = {"Content-Type": request.headers["Content-Type"]}
    response = client.post("/v1/read", content=request.read()[:-lost], headers=headers)
    assert (response.status_code, "cut short" in response.json()["detail"]) == (400, True)


def test_a_request_may_hold_500_files(client):
    response = client.post("/v1/read", files=[("file", ("a.png", b"x"))] * 501)
    assert (response.status_code, "500" in response.json()["detail"]) == (400, True)


def claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + PICTURE[24:29]
    return PICTURE[:12] + header + struct.pack(">I", zlib.crc32(header)) + PICTURE[33:]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({}, 400, "no picture"),
        ({"content": b"hello"}, 422, "not a picture"),
        ({"content": PICTURE[:200]}, 422, "cut short"),
        ({"content": "data:image/png;base64,!"}, 400, "base64"),
        ({"json": {"strokes": 7}}, 400, "list"),
        ({"json": {"strokes": [[1, 2]]}}, 422, "two numbers"),
        ({"json": [[[1, 2]]] * 201}, 413, "200 strokes"),
        ({"content": "[[" + "[1,2]," * 300_000}, 413, "100,000 points"),
        ({"content": "{broken"}, 400, "JSON"),
        ({"json": {"image": 7}}, 400, "no picture"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "multipart"),
        ({"content": PICTURE, "params": {"pattern": "("}}, 422, "pattern"),
        ({"content": claiming(12_000, 12_000)}, 413, "megapixels"),
        ({"content": pdf(Image.new("L", (1, 1)), 1001)}, 413, "1,000 pages"),
        ({"content": PICTURE, "headers": {"Origin": "http://stranger.example"}}, 403, "--allow-origin"),
        ({"content": PICTURE, "headers": {"Host": "stranger.example"}}, 403, "does not answer"),
    ],
)
def test_bad_input_gets_a_4xx_with_the_cause(client, options, status, cause):
    response = client.post("/v1/read", **options)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@settings(max_examples=60)
@given(
    st.sampled_from(["v1/read", "v1/classify", *(f"page/{route}" for route in PAGE_ROUTES)]),
    st.sampled_from([b"", b"{", b'{"sheets":', b"data:", b"[[[", b"--x\r\n", b"%PDF-", PICTURE[:40]]),
    st.binary(max_size=30),
    st.sampled_from(["application/json", "multipart/form-data; boundary=x"]),
)
def test_no_body_gets_a_500(client, route, start, rest, kind):
    assert client.post(f"/{route}", content=start + rest, headers={"Content-Type": kind}).status_code < 500


def test_a_named_origin_is_let_in(client):
    response = client.post("/v1/read", content=PICTURE, headers={"Origin": "http://friend.example"})
    assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (200, "http://friend.example")


def begin_upload(server, length):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server).port))
    connection.sendall(f"POST /v1/read HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode())
    return connection


def test_size_and_queue_are_checked_before_the_body_comes(server, client):
    with begin_upload(server, MAX_BODY_BYTES + 1) as connection:
        assert b" 413 " in connection.recv(100)
    with ExitStack() as waiting:
        statuses = []
        for count in range(1, MAX_REQUESTS + 6):
            waiting.enter_context(begin_upload(server, 10))
            if count >= MAX_REQUESTS:
                time.sleep(0.2)  # or the next request could overtake it, and take the last place
            statuses.append(client.post("/v1/read", content=b"x").status_code)
        assert (statuses[MAX_REQUESTS // 2], statuses[-1]) == (422, 429)
        assert client.get("/health").status_code == 200
    assert any(client.post("/v1/read", content=PICTURE).status_code == 200 for _ in range(50))


def test_a_small_request_overtakes_a_long_pdf(server, client):
    content = pdf(written("35"), 1000)
    with begin_upload(server, len(content)) as connection:
        connection.sendall(content)
        assert [client.post("/v1/read", content=PICTURE).status_code for _ in range(10)] == [200] * 10
        connection.setblocking(False)
        with pytest.raises(BlockingIOError):
            connection.recv(1)


def test_the_schema_describes_the_results(client):
    schema = client.get("/openapi.json").json()
    assert "multipart/form-data" in schema["paths"]["/v1/read"]["post"]["requestBody"]["content"]
    (result,) = client.post("/v1/read", content=PICTURE).json()["results"]
    described = {name: each.get("properties", {}).keys() for name, each in schema["components"]["schemas"].items()}
    assert (described["Reading"] - {"tables"}, described["Value"]) == (result.keys(), result["numbers"][0].keys())


@pytest.mark.parametrize(
    ("absent", "error"), [("torch onnx", "Cannot listen on 127.0.0.1"), ("tomlkit", 'pip install ".[serve]"')]
)
def test_it_starts_without_pytorch_and_names_a_port_in_use_or_its_missing_extra(server, absent, error):
    script = f"import sys; sys.modules.update(dict.fromkeys({absent.split()})); from inkdigit.cli import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "serve", "--port", str(urlsplit(server).port)],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.stderr.startswith("Error: ") and error in result.stderr


def sent(**changes):
    value = {"text": "7", "status": "ok", "confidence": 0.9, "reason": None, "box": [0, 0, 9, 9]}
    sheet = {"file": "a.png", "page": 1, "values": {"1": value | changes.pop("value", {})}} | changes.pop("sheet", {})
    return {"kind": "numbers", "pages": [{"key": "a/1", "file": "a.png", "page": 1, "sheets": [sheet]}]} | changes


@pytest.mark.parametrize(
    ("job", "status", "cause"),
    [
        (sent(value={"confidence": 7}), 422, "confidence"),
        (sent(value={"crop": base64.b64encode(PICTURE).decode()}), 422, "crop"),
        (sent(kind="tables", sheet={"grids": [[[0, 0, 9, 9], 10**9, 10**9]]}), 422, "cells"),
        (sent(kind="form"), 422, "form"),
        (sent(kind="form", ticket="unknown"), 409, "Send it again"),
        (sent(pages=[]), 422, "nothing to download"),
    ],
)
def test_a_damaged_job_is_refused_with_the_cause(client, job, status, cause):
    response = client.post("/page/results.xlsx", json=job)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_a_form_cannot_name_a_file_on_the_server(client, form):
    listed = str(form.with_name("class.csv").resolve())
    page = {"reference": "a.png", "fields": [{"name": "id", "box": [0, 0, 20, 20], "allowed": listed}]}
    response = client.post(
        "/page/form", files={"file": ("a.png", PICTURE)}, data={"options": json.dumps({"pages": [page]})}
    )
    assert (response.status_code, f"{listed} is missing" in response.json()["detail"]) == (422, True)
