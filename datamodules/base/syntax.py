"""Hash users' code by its syntax tree, so that comments, docstrings and formatting do not count."""

import ast
import copy
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

from actionbench.datamodules.files.digests import digest

# A module, and a name at its top level. An empty name stands for the whole module.
Definition = tuple[str, str]

_PARSED: dict[str, tuple[object, list[_Statement]]] = {}


@dataclass(frozen=True)
class _Statement:
    digest: str
    binds: frozenset[str]  # Empty where it may do more than define names, so that it always counts.
    uses: frozenset[str]
    imports: frozenset[Definition]


def syntax_digest(definitions: Iterable[Definition]) -> str:
    """Hash the definitions, with all that they use from their own package or from local files."""
    counted: dict[str, dict[int, str]] = {}
    queue = list(seen := set(definitions))
    while queue:
        module, name = queue.pop()
        for position, statement in enumerate(_statements(module)):
            if not name or not statement.binds or name in statement.binds:
                counted.setdefault(module, {})[position] = statement.digest
                needed = {(module, "" if used in ("globals", "eval") else used) for used in statement.uses if name}
                needed |= {(other, name and part) for other, part in statement.imports if _belongs_with(other, module)}
                queue += needed - seen
                seen |= needed
    return digest({module: [found[position] for position in sorted(found)] for module, found in counted.items()})


def _belongs_with(module: str, importer: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package == "actionbench":
        return False
    if package == importer.partition(".")[0]:
        return True
    path = _source_file(module)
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


def _statements(module: str) -> list[_Statement]:
    """A loaded module is read once until it is reloaded, since edits do not reach the code that is running."""
    if not (path := _source_file(module)):
        return []
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if spec is None or _PARSED.get(module, (None,))[0] is not spec:
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        _PARSED[module] = spec, [_statement(node, package) for node in _top_level(ast.parse(path.read_bytes()))]
    return _PARSED[module][1]


def _top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """What runs on import, with each imported name as a statement of its own."""
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        elif not _is_idle(node):
            yield node


def _statement(node: ast.stmt, package: str) -> _Statement:
    uses = frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    return _Statement(digest(_plain(node)), frozenset(_bound(node)), uses, frozenset(_imports(node, package)))


def _bound(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            # Another decorator may enter it in a registry.
            return [node.name] * all("dataclass" in ast.unparse(decorator) for decorator in node.decorator_list)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return [alias.asname or alias.name.partition(".")[0]]
    return []


def _imports(node: ast.stmt, package: str) -> Iterator[Definition]:
    for part in ast.walk(node):
        if isinstance(part, ast.Import):
            yield from ((alias.name, "") for alias in part.names)
        elif isinstance(part, ast.ImportFrom) and (package or not part.level):
            base = resolve_name("." * part.level + (part.module or ""), package)
            for alias in part.names:
                yield from ((base, alias.name.strip("*")), (f"{base}.{alias.name}", ""))


def _is_idle(node: object) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _plain(node: object) -> object:
    """`ast.dump` writes empty fields in some versions of Python and not in others."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_idle(item)]
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value is not None and value != []}
        return [type(node).__name__, fields]
    return repr(node)
