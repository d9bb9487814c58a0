"""The folders use one another as the table in docs/architecture.md says, and never in a circle."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The state machine is one whole, whose folders only sort its files.
WHOLE = "indexer/state/"


def allowed_uses():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `(\S+/)` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: set(re.findall(r"`(\S+/)`", uses)) for folder, uses in rows}


def includes():
    for top in ("common", "schema", "indexer", "queries", "shell"):
        for source in (ROOT / top).rglob("*.[ch]"):
            for header in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
                yield str(source.relative_to(ROOT)), header


def folder_of(path):
    return WHOLE if path.startswith(WHOLE) else f"{Path(path).parent}/"


class Layers(unittest.TestCase):
    def test_each_part_uses_only_what_the_table_allows(self):
        allowed = allowed_uses()

        def part_of(path):
            return max((part for part in allowed if path.startswith(part)), key=len)

        breaches = [
            f"{source} includes {header}"
            for source, header in includes()
            if not header.startswith(("common/", part_of(source)))
            and part_of(header) not in allowed[part_of(source)]
        ]
        self.assertEqual(breaches, [])

    def test_no_folders_use_each_other(self):
        order = graphlib.TopologicalSorter()
        for source, header in includes():
            if folder_of(source) != folder_of(header):
                order.add(folder_of(source), folder_of(header))
        self.assertEqual(next(order.static_order()), "common/")


if __name__ == "__main__":
    unittest.main()
