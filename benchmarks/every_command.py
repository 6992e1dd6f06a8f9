"""Time and peak memory of each command, Python function and route, at a usual size and at ten times that.

python benchmarks/every_command.py
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from timing import INKDIGIT, machine, timed

EXAMPLES = Path(__file__).parents[1] / "examples"
FORM = "examples/form/form.toml"
COMMANDS = (
    "--help",
    "train --nonsense",
    "recipes",
    "data",
    "read examples/notebook.jpg",
    "read photos-30 --out a.xlsx",
    "read photos-300 --out b.xlsx",
    "read examples/table.jpg --tables --out table.xlsx",
    f"read forms-3 --form {FORM} --out c.xlsx",
    f"read forms-30 --form {FORM} --out d.xlsx",
    "train fast --out run",
    "evaluate run",
    "predict run examples/drawing.png",
    "predict run --data 28000.npz --out e.csv",
    "predict run --data 280000.npz --out f.csv",
    "report run",
    "export run --out model.onnx",
    "predict model.onnx examples/drawing.png",
)
CALLS = (
    "inkdigit.read('examples/notebook.jpg')",
    f"inkdigit.read_stack('examples/form/sheets.pdf', form='{FORM}')",
    "inkdigit.evaluate('run')",
    "inkdigit.predict('run', 'examples/drawing.png')",
)
SECOND_CALL = "import inkdigit, time; {0}; started = time.perf_counter(); {0}; print(time.perf_counter() - started)"
MAKE_ARRAYS = """
import inkdigit, numpy as np
for count in (28_000, 280_000):
    np.savez(f"{count}.npz", x=np.resize(inkdigit.load_mnist().test.images, (count, 28, 28)))
"""


def make_inputs() -> None:
    shutil.copytree(EXAMPLES, "examples")
    for name, source, counts in (("photos", "notebook.jpg", (30, 300)), ("forms", "form/sheets.pdf", (3, 30))):
        for count in counts:
            Path(f"{name}-{count}").mkdir()
            for index in range(count):
                shutil.copy(EXAMPLES / source, f"{name}-{count}/{index}{Path(source).suffix}")
    timed(sys.executable, "-c", MAKE_ARRAYS)


def time_routes() -> None:
    started = time.perf_counter()
    with subprocess.Popen(
        [INKDIGIT, "serve", "--port", "0", "--run", "model.onnx"], stdout=subprocess.PIPE, text=True
    ) as server:
        client = httpx.Client(base_url=server.stdout.readline().split()[2], trust_env=False, timeout=300)

        def post(route: str, what: str, **body: object) -> httpx.Response:
            begun = time.perf_counter()
            response = client.post(route, **body).raise_for_status()
            print(f"POST {route + ', ' + what:65}{time.perf_counter() - begun:7.2f} s", flush=True)
            return response

        try:
            client.get("/health")
            print(f"{'serve, until /health answers':70}{time.perf_counter() - started:7.2f} s")
            for _ in range(2):
                post("/v1/classify", "a drawing", content=Path("examples/drawing.png").read_bytes())
            for count in (30, 300):
                files = [("file", path.read_bytes()) for path in Path(f"photos-{count}").iterdir()]
                post("/v1/read", f"{count} photos", files=files)
            print("The server's peak:", re.search(r"VmHWM:\s+(.*)", Path(f"/proc/{server.pid}/status").read_text())[1])
        finally:
            server.terminate()


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_inputs()
        for command in COMMANDS:
            run = timed(INKDIGIT, *command.split(), may_fail="nonsense" in command)
            print(f"{command:70}{run.seconds:7.2f} s{run.megabytes:6.0f} MB", flush=True)
        for call in CALLS:
            run = timed(sys.executable, "-c", SECOND_CALL.format(call))
            print(f"{call[:68]:70}{float(run.output):7.2f} s{run.megabytes:6.0f} MB", flush=True)
        time_routes()


if __name__ == "__main__":
    main()
