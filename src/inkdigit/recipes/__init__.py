"""Recipes: the named ones as TOML, and the schema that checks any of them. Nothing here needs PyTorch."""
