"""The example notebook runs in a real kernel, on fewer images."""

import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_course_runs_and_shows_its_progress_figures_and_images():
    shutil.copy(EXAMPLES / "drawing.png", ".")
    shutil.copy(EXAMPLES / "amount.jpg", ".")
    notebook = nbformat.read(EXAMPLES / "course.ipynb", as_version=4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["settings"].source += "\nEPOCHS, IMAGES, SEEDS = 0.9, 4000, 1"
    NotebookClient(notebook, timeout=300).execute()

    def shown(name):
        return "".join(x.get("text") or x.data.get("text/html", "") for x in cells[name].outputs)

    assert '<progress value="57" max="57">' in shown("lenet")
    assert "step" in shown("softmax")
    pictures = {"softmax": 2, "predictions": 12, "evaluation": 1, "comparison": 3, "own": 2, "report": 8, "photo": 1}
    assert {name: shown(name).count("data:image/png") for name in pictures} == pictures
    assert "predicted 7" in shown("photo")
    assert "class Net(nn.Module)" in Path("train_lenet.py").read_text(encoding="utf-8")
    assert [x for cell in notebook.cells for x in cell.get("outputs", []) if x.get("name") == "stderr"] == []
