"""A fingerprint of the code that a result depends on.

From the modules that define an estimator it follows the import statements. Released libraries count by their version
and everything else by its source, so an edit changes the fingerprint of just the variants that can reach it.
"""

import ast
import functools
import hashlib
import importlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

# Our own files are formatted, so this finds their imports in a tenth of the time that parsing them whole takes.
_IMPORT = re.compile(rb"^ *((?:from [\w.]+ )?import (?:\([^)]*\)|[\w., ]+(?= +#|$)))", re.MULTILINE)
_loaded: dict[str, bytes] = {}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def fingerprint(modules: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The fingerprint of the modules and all they import, and the versions of the libraries among those."""
    pending, seen = list(modules), set()
    sources, versions = [], {}
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if name in seen or package in sys.stdlib_module_names:
            continue
        seen.add(name)
        if version := _released_version(package):
            versions[package] = version
        elif source := _source(name):
            sources.append(source[0])
            pending += source[1]
    return digest([sorted(sources), versions]), versions


def spelled_out(value: Any, modules: set[str]) -> Any:
    """A parameter value as JSON that is the same in every process. Adds the modules that define it to `modules`."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return {str(key): spelled_out(item, modules) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [spelled_out(item, modules) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((spelled_out(item, modules) for item in value), key=json.dumps)
    if isinstance(value, functools.partial):
        return spelled_out([value.func, value.args, value.keywords], modules)
    if hasattr(value, "__qualname__"):
        modules.add(getattr(value, "__module__", None) or "builtins")
        return value.__qualname__
    modules.update(cls.__module__ for cls in type(value).__mro__)
    if hasattr(value, "get_params"):
        state = value.get_params(deep=False)
    elif hasattr(value, "tolist"):
        state = value.tolist()
    else:
        state = value.__getstate__() or repr(value).partition(" at 0x")[0]
    return {type(value).__qualname__: spelled_out(state, modules)}


def remember_loaded() -> None:
    """Keep the package's text as it was imported: an edit during a sweep does not change the code that runs."""
    for name, module in list(sys.modules.items()):
        if name.startswith("forestlab.") and getattr(module, "__file__", None):
            _loaded.setdefault(name, Path(str(module.__file__)).read_bytes())


def remember(module: str, content: bytes) -> None:
    """Note the text that a module was run from."""
    _loaded[module] = content
    forget()


def forget() -> None:
    """Read users' sources afresh next time."""
    _source.cache_clear()


@functools.cache
def _released_version(package: str) -> str | None:
    module = None if package == "forestlab" else _module(package)
    installed = {"site-packages", "dist-packages"} & set(Path(getattr(module, "__file__", None) or "").parts)
    return str(module.__version__) if module and installed and hasattr(module, "__version__") else None


@functools.cache
def _source(name: str) -> tuple[str, list[str]] | None:
    """The hash of a module's file, and the modules that it imports."""
    module = _module(name)
    if module is None or not getattr(module, "__file__", None):
        return None
    path = Path(str(module.__file__))
    content = (_loaded.get(name) or path.read_bytes()).replace(b"\r\n", b"\n")
    text = b"\n".join(_IMPORT.findall(content)) if name.startswith("forestlab.") else content
    imported = _imports(ast.parse(text), module.__package__) if path.suffix == ".py" else []
    return hashlib.sha256(content).hexdigest(), list(imported)


def _imports(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (_home(parent, alias.name) for alias in node.names)
        elif not isinstance(node, ast.expr | ast.Expr | ast.Assign):  # most of a file, and they hold no statement
            yield from _imports(node, package)


def _home(parent: str, name: str) -> str:
    """The module that `from parent import name` depends on."""
    package = parent.partition(".")[0]
    if package in sys.stdlib_module_names or _released_version(package):
        return parent
    module = _module(parent)
    if not hasattr(module, "__path__"):
        return parent
    value = getattr(module, name, None) or _module(f"{parent}.{name}")
    if isinstance(value, ModuleType):
        return value.__name__
    # Our packages gather many variants, and a name taken from one depends on its own module. `make` reaches them all.
    return getattr(value, "__module__", parent) if package == "forestlab" and name != "make" else parent


def _module(name: str) -> ModuleType | None:
    try:
        return sys.modules.get(name) or importlib.import_module(name)
    except ImportError:  # an optional dependency
        return None
