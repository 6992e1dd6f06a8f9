"""The time of `inkdigit read --tables` beside that of img2table with RapidOCR, as whole commands.

    python benchmarks/read_tables.py PATH... --peer-python PYTHON

Each PATH is a picture of a table or a folder of them. PYTHON has what peers/ocr_tables.py needs.
"""

import argparse
import json

import inkdigit

from timing import INKDIGIT, PEERS, machine, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--peer-python", required=True)
    arguments = parser.parse_args()
    pictures = inkdigit.find_pictures(*arguments.paths)
    runs = {
        "inkdigit": timed(INKDIGIT, "read", *pictures, "--tables", "--format", "jsonl"),
        "img2table": timed(arguments.peer_python, PEERS / "ocr_tables.py", *pictures),
    }
    print(f"{machine()}; {len(pictures)} pictures")
    for name, run in runs.items():
        tables = [table for line in run.output.splitlines() for table in json.loads(line)["tables"]]
        filled = sum(bool(cell["text"]) for table in tables for row in table["cells"] for cell in row)
        print(
            f"{name:10}{run.seconds:7.1f} s{run.cpu_seconds:7.1f} s of CPU{run.megabytes:6.0f} MB"
            f"{len(tables):5} tables{filled:6} cells with text"
        )
    print(f"inkdigit is {runs['img2table'].seconds / runs['inkdigit'].seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
