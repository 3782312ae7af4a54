"""Public class names are unique across the project."""

import ast
from collections import Counter

from tests.helpers import ROOT


def test_public_class_names_are_unique():
    sources = [
        path for package in ("core", "views", "app") for path in (ROOT / package).rglob("*.py")
    ]
    names = Counter(
        node.name
        for path in sources
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
