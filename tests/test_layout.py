"""A module can be found by its name alone."""

from collections import defaultdict
from pathlib import Path

import inkdigit

PACKAGE = Path(inkdigit.__file__).parent


def test_no_module_name_is_used_twice_outside_cli():
    places = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        place = path.relative_to(PACKAGE)
        if place.parts[0] != "cli" and path.stem != "__init__":  # a command's module has the command's name
            places[path.stem].append(place.as_posix())
    assert [sorted(same) for same in places.values() if len(same) > 1] == []
