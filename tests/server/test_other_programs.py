"""The page in Firefox, and its workbook in LibreOffice."""

import csv
import json
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

ELSEWHERE = ("/Applications/{app}.app/Contents/MacOS/{name}", "C:/Program Files/{folder}/{name}.exe")


def installed(name, app, folder):
    places = (name, *(place.format(name=name, app=app, folder=folder) for place in ELSEWHERE))
    return next(filter(None, map(shutil.which, places)), None) or pytest.skip(f"{app} is not installed")


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this is the installed one with Mozilla's driver."""
    program = installed("firefox", "Firefox", "Mozilla Firefox")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    downloads = {"dir": str(tmp_path), "folderList": 2, "useDownloadDir": True, "alwaysOpenPanel": False}
    prefs = {f"browser.download.{key}": value for key, value in downloads.items()} | {"marionette.port": port}
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in prefs.items()))
    command = [program, "--marionette", "--headless", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            (driver := Marionette(port=port)).start_session({"strictFileInteractability": False}, timeout=60)
            driver.timeout.implicit = 30
            yield driver
        finally:
            for each in (*psutil.Process(process.pid).children(recursive=True), process):  # it may be a launcher
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def test_a_stack_goes_from_paper_to_a_table_in_firefox(firefox, server, form, scans):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def choose(button, *paths):
        find(f"#{button}-input").send_keys("\n".join(str(Path(path).resolve()) for path in paths))

    def saved(button, name):
        find(button).click()
        Wait(firefox, 30).until(lambda _: Path(name).exists() and Path(name).stat().st_size)
        return Path(name)

    firefox.navigate(f"{server}/#forms")
    find("#forms-view:not([hidden])")
    choose("open-form", *form.parent.iterdir())
    find("#form-verdict.right")
    find("#form-picture:not([hidden]) polygon.current")
    find("#use-form").click()
    find("#job-view:not([hidden]) #job-name").clear()
    find("#job-name").send_keys("marks")
    choose("add-files", *scans)
    find("[aria-label='id on one.png']")
    find(".unsure [aria-label='q1 on two.png']").click()
    firefox.actions.sequence("key", "keyboard").send_keys(f" 4{Keys.ENTER}").perform()
    find(".checked [aria-label='q1 on two.png']")

    job = saved("#save-job", "marks.inkdigit")
    firefox.refresh()
    find(".checked [aria-label='q1 on two.png']")
    find("nav [href='#jobs']").click()
    choose("open-job", job)
    find("#job-view:not([hidden]) .checked [aria-label='q1 on two.png']")
    rows = csv.DictReader(saved("#download-csv", "marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["id"], row["q1"]) for row in rows] == [("00471256", "7"), ("39508824", "4")]


def test_libreoffice_shows_the_workbook_as_the_page_does(clerk, form, scans, tmp_path):
    program = installed("soffice", "LibreOffice", "LibreOffice/program")
    clerk.start(*scans, form=form)
    clerk.correct("q1 on two.png", "4,5")
    clerk.correct("q2 on two.png", "=1+1")
    workbook = clerk.save("Download workbook").rename("marks.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([program, profile, "--headless", "--convert-to", "csv", workbook], check=True, timeout=120)
    rows = csv.DictReader(Path("marks.csv").read_text(encoding="latin-1").splitlines())
    assert [(x["id"], x["q1"], x["q2"]) for x in rows] == [("00471256", "7", "3"), ("39508824", "4.5", "=1+1")]
