"""`inkdigit recipes`."""

from typing import Annotated

import typer

import inkdigit


def recipes(name: Annotated[str | None, typer.Argument(help="A recipe's name, or a TOML file.")] = None) -> None:
    """List the recipes and studies, or print one as TOML to copy and edit."""
    if name:
        print(inkdigit.describe_recipe(name), end="")
        return
    for recipe, summary in inkdigit.list_recipes().items():
        print(f"{recipe:15}{summary}")
    print("\nStudies:")
    for study, question in inkdigit.list_studies().items():
        print(f"{study:15}{question}")
    print("\nSee one with `inkdigit recipes NAME`. Then: `inkdigit train RECIPE`, `inkdigit compare STUDY --out DIR`.")
