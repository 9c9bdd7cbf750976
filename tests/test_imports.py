"""The directions in which the packages may import."""

import ast
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]


def imports():
    """Each module of the two packages, with every name that it imports, at any depth of its code."""
    for folder in ("generators", "engine"):
        for path in sorted((REPOSITORY / folder).rglob("*.py")):
            module = ".".join(path.relative_to(REPOSITORY / folder).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    assert node.level == 0, f"{module} has a relative import, which this test could not follow"
                    yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.fixture(scope="module")
def all_imports():
    return list(imports())


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages.split())


@pytest.mark.parametrize(
    ("importers", "forbidden", "allowed"),
    [
        ("trialbook", "playout numba", ""),
        ("trialbook playout", "mkdocs", "trialbook.plugin"),
        (
            "trialbook.records trialbook.stats",
            "trialbook.checks trialbook.evidence trialbook.runs trialbook.figures",
            "",
        ),
        ("trialbook.stats", "trialbook.records trialbook.files pandas", ""),
        ("trialbook.records trialbook.checks trialbook.evidence trialbook.runs", "trialbook.site", ""),
        ("playout", "trialbook.site trialbook.figures trialbook.checks", ""),
        ("playout.learn playout.matches playout.snake", "playout.drop7", ""),
        ("playout.learn playout.matches playout.drop7", "playout.snake", ""),
    ],
)
def test_import_directions(all_imports, importers, forbidden, allowed):
    found = [(module, name) for module, name in all_imports if within(module, importers)]
    assert found
    assert [pair for pair in found if within(pair[1], forbidden) and not within(pair[0], allowed)] == []
