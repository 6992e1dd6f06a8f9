"""A server that is open to the network. The tests reach it only over loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import cv2
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from inkdigit.cli.serve import _print_addresses

from writing import encoded, written

PICTURE = encoded(written("42"))
HALVES = {"█": (255, 255), "▀": (255, 0), "▄": (0, 255), " ": (0, 0)}


@contextmanager
def serving(*options, token=""):
    """Gives the first address that it prints."""
    command = [sys.executable, "-m", "inkdigit", "serve", "--port", "0", *map(str, options)]
    environment = os.environ | {"INKDIGIT_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
        try:
            yield process.stdout.readline().split()[2]
        finally:
            process.kill()


def status(address, path="/v1/read", **options):
    url = urlsplit(address)._replace(path=path, query="").geturl()
    return httpx.post(url, content=PICTURE, trust_env=False, timeout=60, **options).status_code


def test_on_a_network_only_the_token_lets_in_and_work_goes_on_with_the_next_one(visit):
    for number in ("42", "35"):
        written(number).save(f"{number}.png")
    with serving("--host", "0.0.0.0") as address:
        root, _, token = address.partition("?token=")
        assert len(token) > 20
        assert status(address, params={"token": token}) == 200
        assert status(address, headers={"Authorization": f"Bearer {token}"}) == 200
        assert status(address) == status(address, "/page/read") == status(address, params={"token": "数"}) == 401
        assert status(address, headers={"Authorization": f"Bearer {token[:-1]}"}) == 401
        assert [httpx.get(root + path, trust_env=False).status_code for path in ("", "health")] == [401, 200]
        expect(visit(root).page.get_by_role("heading")).to_have_text("This page needs its token")
        clerk = visit(address)
        clerk.start("42.png")
        assert token not in clerk.page.url
    with serving("--host", "0.0.0.0", "--port", urlsplit(address).port) as address:
        clerk.choose("Add files", "35.png")
        expect(clerk.page.locator("#not-judged")).to_contain_text("The server has a new token")
        clerk.page.context.new_page().goto(address)
        clerk.settle()
        clerk.expect_texts("42", "35")


def test_a_fixed_token_holds_on_loopback_too_and_stays_out_of_a_log():
    with serving(token="my+own/token") as address:
        assert address.endswith("/?token=$INKDIGIT_TOKEN")
        assert (status(address), status(address, params={"token": "my+own/token"})) == (401, 200)


def test_the_token_can_be_turned_off():
    with serving("--host", "0.0.0.0", "--no-token") as address:
        assert status(address) == 200


@pytest.mark.parametrize(("token", "options"), [("two words", []), ("fine", ["--no-token"])])
def test_a_token_that_cannot_be_meant_is_refused(refusal, monkeypatch, token, options):
    monkeypatch.setenv("INKDIGIT_TOKEN", token)
    assert "INKDIGIT_TOKEN" in refusal("serve", *options)


def test_the_qr_code_holds_the_address_on_the_network(capsys):
    _print_addresses(["127.0.0.1", "192.0.2.7"], 8000, "a+b", is_secret=False)
    rows = [[HALVES[x] for x in line] for line in capsys.readouterr().out.splitlines()[3:]]
    modules = np.array(rows, np.uint8).transpose(0, 2, 1).reshape(2 * len(rows), -1)
    picture = np.kron(modules, np.ones((8, 8), np.uint8))
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == "http://192.0.2.7:8000/?token=a%2Bb"
