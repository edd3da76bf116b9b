import ast
import tomllib
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement

import bayescrowd

PACKAGE = Path(bayescrowd.__file__).parent
# From the top down, as in docs/architecture.md.
LAYERS = [
    {"__main__", "demo"},
    {"cli"},
    {"explorer", "reporting"},
    {"plots", "testing"},
    {"experiments", "campaign", "built_in"},
    {"workflow", "active", "recommended"},
    {"models"},
    {"modelling"},
    {"result", "inference"},
    {"io", "datasets"},
    {"storage"},
    {"annotations"},
    {"kinds"},
    {"graphs", "kernels"},
    {"core"},
    {"html"},
    {"errors", "progress", "inert", "abbreviation", "columns"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bayescrowd"):
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_imports_point_down():
    upward = [
        (str(path.relative_to(PACKAGE)), other)
        for path in PACKAGE.rglob("*.py")
        for other in imported_parts(path)
        if other != (part := path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        and DEPTH[other] <= DEPTH[part]
    ]
    assert upward == []


def test_the_explorer_calls_only_the_public_api_and_the_html_writer():
    files = (PACKAGE / "explorer").glob("*.py")
    assert {other for path in files for other in imported_parts(path)} == {"explorer", "html"}


def test_every_public_name_loads():
    assert all(getattr(bayescrowd, name) is not None for name in bayescrowd.__all__)


def test_the_lower_bounds_are_the_versions_that_the_tests_run_on():
    root = Path(__file__).parents[1]
    pins = dict(line.split("==") for line in (root / "constraints.txt").read_text().lower().split())
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    extras = [
        project["optional-dependencies"][name] for name in ("files", "explorer", "cluster", "docs")
    ]
    for requirement in map(Requirement, chain(project["dependencies"], *extras)):
        assert f">={pins[requirement.name]}" in map(str, requirement.specifier), requirement
