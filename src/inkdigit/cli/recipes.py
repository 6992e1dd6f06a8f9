"""`inkdigit recipes`."""

from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import SettingsOption


def recipes(
    name: Annotated[str | None, typer.Argument(help="A recipe's name, or a TOML file.")] = None,
    python: Annotated[bool, typer.Option("--python", help="Print it as a PyTorch script that stands alone.")] = False,
    settings: SettingsOption = None,
) -> None:
    """List the recipes and studies, or print one as TOML or Python to copy and edit."""
    if python:
        from inkdigit.recipes.settings import parse_settings

        if not name:
            raise inkdigit.InkdigitError("Name the recipe, as in: inkdigit recipes lenet --python")
        print(inkdigit.recipe_script(name, parse_settings(settings or [])), end="")
        return
    if settings:
        raise inkdigit.InkdigitError("--set goes with --python. To change the TOML, edit your copy of it.")
    if name:
        print(inkdigit.describe_recipe(name), end="")
        return
    for recipe, summary in inkdigit.list_recipes().items():
        print(f"{recipe:15}{summary}")
    print("\nStudies:")
    for study, question in inkdigit.list_studies().items():
        print(f"{study:15}{question}")
    print("\nSee one with `inkdigit recipes NAME`. Then: `inkdigit train RECIPE`, `inkdigit compare STUDY --out DIR`.")
