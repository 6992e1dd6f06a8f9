"""Write api.md from the signatures and docstrings of the public names.

python docs/make_api.py
"""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import inkdigit

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# Python API

Import every name from `inkdigit` itself, because the modules inside it may move. Bad input raises `InkdigitError`.
`python docs/make_api.py` makes this page from the docstrings."""
# By the folder that holds a name. All other names are for reading.
PARTS = {"datasets": "Data", "recipes": "Recipes", "training": "Training", "analysis": "Scoring and comparing"}
WIDTH = 100


def reference() -> str:
    parts: dict[str, list[str]] = {title: [] for title in ("Reading", *PARTS.values())}
    public = {getattr(inkdigit, name) for name in inkdigit.__all__ if not name.startswith("_")}
    for item in sorted(public, key=lambda item: (inspect.isclass(item), item.__name__)):
        node = ast.parse(inspect.getsource(item)).body[0]
        parts[PARTS.get(item.__module__.split(".")[1], "Reading")] += [f"### `{item.__name__}`", *_described(node)]
    return (
        "\n\n".join([INTRODUCTION, *("\n\n".join([f"## {title}", *filter(None, x)]) for title, x in parts.items())])
        + "\n"
    )


def _described(node: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    """A method without a docstring is for the package's own use."""
    if isinstance(node, ast.FunctionDef):
        yield _code([_signature(node.name, node)])
        yield ast.get_docstring(node) or ""
        return
    methods = [x for x in node.body if isinstance(x, ast.FunctionDef)]
    properties = [x for x in methods if any("property" in ast.unparse(each) for each in x.decorator_list)]
    fields = [(x.target.id, x.annotation) for x in node.body if isinstance(x, ast.AnnAssign)]
    fields += [(x.name, x.returns) for x in properties]
    lines = [_signature(node.name, x).removesuffix(" -> None") for x in methods if x.name == "__init__"]
    if lines := lines + [f"{name}: {_text(kind)}" for name, kind in fields if not name.startswith("_")]:
        yield _code(lines)
    yield ast.get_docstring(node) or ""
    for method in (x for x in methods if not x.name.startswith("_") and ast.get_docstring(x)):
        if method in properties:
            yield f"`{method.name}`: {ast.get_docstring(method)}"
        else:
            yield _code([_signature(f"{node.name}.{method.name}", method)])
            yield ast.get_docstring(method)


def _signature(name: str, function: ast.FunctionDef) -> str:
    """Without the arguments' types, which are mostly aliases that say less than the docstring."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    for defaults in (function.args.defaults, function.args.kw_defaults):  # a default such as a function says nothing
        defaults[:] = [x if isinstance(x, ast.Constant | ast.Tuple | None) else ast.Constant(...) for x in defaults]
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(function.args))
    if len(name + arguments) > WIDTH:
        arguments = "".join(f"\n    {argument}," for argument in arguments.split(", ")) + "\n"
    return f"{name}({arguments}) -> {_text(function.returns)}"


def _text(annotation: ast.expr) -> str:
    return annotation.value if isinstance(getattr(annotation, "value", None), str) else ast.unparse(annotation)


def _code(lines: list[str]) -> str:
    return "\n".join(["```text", *lines, "```"])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
