"""Hashes of the source that a module depends on, found without importing it."""

import ast
import hashlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

SOURCE_ROOT = Path(__file__).parent.parent


def _source_file(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    candidates = (base.with_name(base.name + ".py"), base / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


def _imported_names(nodes: Iterable[ast.AST], package: list[str]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) - node.level + 1] if node.level else []
            origin = [*anchor, *filter(None, [node.module])]
            yield from (".".join([*origin, alias.name]) for alias in node.names)
        elif not isinstance(node, ast.expr):
            yield from _imported_names(ast.iter_child_nodes(node), package)


@cache
def _direct_imports(path: Path, root: Path) -> frozenset[str]:
    package = list(path.relative_to(root).parent.parts)
    names = _imported_names(ast.parse(path.read_bytes(), str(path)).body, package)
    # In `from a import b`, b is either a module or a name inside a.
    return frozenset(n if _source_file(n, root) else n.rpartition(".")[0] for n in names) - {""}


def source_files(
    *modules: str, root: Path | None = None, skip: Collection[str] = ()
) -> dict[str, Path]:
    """Map `modules` and all that they import from under `root` to files, not entering `skip`.

    Without `root`, only boostseq and the packages of `modules` are followed: an installed
    boostseq shares its folder with every library.
    """
    packages = None if root else {"boostseq", *(name.partition(".")[0] for name in modules)}
    root = root or SOURCE_ROOT
    found: dict[str, Path] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if packages and module.partition(".")[0] not in packages:
            continue
        if module not in found and module not in skip and (path := _source_file(module, root)):
            found[module] = path
            pending.extend(_direct_imports(path, root))
    if missing := set(modules) - set(found):
        raise ModuleNotFoundError(f"No source for {', '.join(sorted(missing))} under {root}")
    return found


def source_hash(*modules: str, root: Path | None = None, skip: Collection[str] = ()) -> str:
    """Hash the files of `source_files`. The hash does not depend on where they are installed."""
    digest = hashlib.sha256()
    for module, path in sorted(source_files(*modules, root=root, skip=skip).items()):
        digest.update(module.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
