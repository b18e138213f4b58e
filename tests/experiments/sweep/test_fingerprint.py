import ast
from pathlib import Path

import pytest

from forestlab.experiments.sweep.fingerprint import _IMPORT


def imports(text):
    return sorted(ast.dump(node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom))


@pytest.mark.parametrize("folder", ["core", "variants", "experiments"])
def test_the_quick_search_finds_exactly_the_imports_of_our_files(folder):
    contents = [path.read_bytes() for path in (Path(__file__).parents[3] / folder).rglob("*.py")]
    assert contents
    for content in contents:
        assert imports(b"\n".join(_IMPORT.findall(content))) == imports(content)
