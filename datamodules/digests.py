"""Hashes of settings, files and code: what decides whether stored work can be reused."""

import ast
import hashlib
import json
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

from actionbench.datamodules.files import find_files, write_text
from actionbench.datamodules.patterns import numbered_files

# A file this young could change again without its timestamps moving.
SETTLE_SECONDS = 2

_READ: dict[str, tuple[object, str, list[str]]] = {}


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digests(paths: Collection[Path], memo_file: Path) -> dict[Path, str]:
    """Hash files by content, reading only those that changed since `memo_file` was written.

    A folder is a recording with a JSON file per frame, and a pattern such as img_%05d.jpg is one with a picture per
    frame. A path with nothing to read gets a digest of its name, and its reader reports the cause.
    """
    memo: dict[str, str] = {}
    with suppress(OSError, ValueError):
        memo = json.loads(memo_file.read_bytes())
    settled: dict[str, str] = {}

    def content(path: Path) -> str:
        try:
            if path.is_dir() and (files := find_files(path, {".json"})):
                return digest([(file.name, content(file)) for file in files])
            if pictures := numbered_files(path):
                return digest([(number - next(iter(pictures)), content(file)) for number, file in pictures.items()])
            stat = path.stat()
            state = f"{path}:{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
            value = memo.get(state) or _hash_file(path)
        except OSError:
            return digest("unreadable", str(path.absolute()))
        if time.time() - stat.st_ctime > SETTLE_SECONDS:
            settled[state] = value
        return value

    with ThreadPoolExecutor(4) as pool:
        digests = dict(zip(paths, pool.map(content, paths), strict=True))
    if settled != memo:
        write_text(memo_file, json.dumps(settled))
    return digests


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def source_digest(modules: Iterable[str]) -> str:
    """Hash the modules' source, with all that they import from their own package or from local files."""
    sources: dict[str, str] = {}
    queue = list(modules)
    seen = set(queue)
    while queue:
        module = queue.pop()
        if path := _source_file(module):
            sources[module], imports = _read_module(module, path)
            found = {name for name in imports if name not in seen and _belongs_with(name, module)}
            queue += found
            seen |= found
    return digest(sources)


def _belongs_with(name: str, importer: str) -> bool:
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names or package in ("sklearn", "torch"):
        return False
    if package in ("actionbench", importer.partition(".")[0]):
        return True
    path = _source_file(name)
    return path is not None and {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _source_file(module: str) -> Path | None:
    """Find a module's file without importing it."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file) if file.endswith(".py") else None
    parent = sys.modules.get(module.rpartition(".")[0])
    if parent and not hasattr(parent, "__path__"):
        return None  # A name inside a module.
    spec, locations = None, None
    for part in module.split("."):
        if not (spec := PathFinder.find_spec(part, locations)):
            return None
        locations = list(spec.submodule_search_locations or [])
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _read_module(module: str, path: Path) -> tuple[str, list[str]]:
    """A loaded module keeps its digest until it is reloaded, since edits do not reach the code that is running."""
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if spec is None or _READ.get(module, (None,))[0] is not spec:
        source = path.read_bytes().replace(b"\r\n", b"\n")
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        _READ[module] = spec, hashlib.sha256(source).hexdigest(), list(_imports(ast.parse(source), package))
    return _READ[module][1:]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif not isinstance(node, ast.expr):
            yield from _imports(node, package)
