"""`inkdigit recipes`."""

from typing import Annotated

import typer

import inkdigit


def recipes(name: Annotated[str | None, typer.Argument(help="A recipe's name, or a TOML file.")] = None) -> None:
    """List the recipes, or print one as TOML to copy and edit."""
    if name:
        print(inkdigit.describe_recipe(name), end="")
        return
    for recipe, summary in inkdigit.list_recipes().items():
        print(f"{recipe:15}{summary}")
    print("\nSee one with `inkdigit recipes NAME`, and train it with `inkdigit train NAME`.")
