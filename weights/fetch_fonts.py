"""Download the fonts of fonts.toml with npm.

python weights/fetch_fonts.py FOLDER
"""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

FACES = {"hand": "400-normal", "print": "400-normal|700-normal|400-italic"}


def main() -> None:
    for kind, names in tomllib.loads(Path(__file__).with_name("fonts.toml").read_text(encoding="utf-8")).items():
        folder = Path(sys.argv[1], kind)
        folder.mkdir(parents=True, exist_ok=True)
        missing = [f"@fontsource/{name}" for name in names.split() if not any(folder.glob(f"{name}-latin-*"))]
        if not missing:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([shutil.which("npm") or "npm", "pack", "--silent", *missing], cwd=scratch, check=True)
            for package in Path(scratch).iterdir():
                with tarfile.open(package) as archive:
                    for member in archive:
                        if re.search(rf"-latin-({FACES[kind]})\.woff2$", member.name):
                            (folder / Path(member.name).name).write_bytes(archive.extractfile(member).read())


if __name__ == "__main__":
    main()
