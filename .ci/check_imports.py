#!/usr/bin/env python3
"""Fails if a module of `src/` imports a later layer, or if any source files import each other in a cycle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATE_ROOTS = ["src/lib.rs", "grammar/src/lib.rs", "index-format/src/lib.rs", "python/src/lib.rs"]
COMMENT_OR_LITERAL = re.compile(r"""//.*|r(#+)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'""")
USE_STATEMENT = re.compile(r"(\bpub(?:\(\w+\))?\s+)?\buse\s+([^;<]+);")
ITEM_NAME = re.compile(r"^(?:pub\S* )?(?:(?:const|async|unsafe) )*(?:\w+|macro_rules!) (\w+)", re.MULTILINE)

ItemPath = tuple[str, ...]
ImportGraph = dict[Path, set[Path]]


@dataclass
class RustModule:
    """One Rust file, with the names that it declares and imports."""

    path: Path
    parent: "RustModule | None"
    children: dict[str, "RustModule"] = field(default_factory=dict)
    item_names: set[str] = field(default_factory=set)
    bindings: dict[str, ItemPath] = field(default_factory=dict)
    glob_imports: list[ItemPath] = field(default_factory=list)
    used_paths: set[ItemPath] = field(default_factory=set)


def expand_use_tree(tree: str) -> Iterator[tuple[str, ItemPath]]:
    """Yields the bound name and the full path of each leaf of a `use` tree."""
    prefixes: list[ItemPath] = [()]
    for leaf, delimiter in re.findall(r"([^{},]*)([{},]|$)", tree):
        path_text, _, alias = leaf.strip().partition(" as ")
        path = prefixes[-1] + tuple(segment for segment in path_text.split("::") if segment not in ("", "self"))
        if delimiter == "{":
            prefixes.append(path)
        elif path_text:
            yield alias or path[-1], path
        if delimiter == "}":
            prefixes.pop()


def parse_rust_module(path: Path, parent: RustModule | None) -> RustModule:
    """Parses the file at `path` and its submodules. Unit tests are ignored."""
    module = RustModule(path, parent)
    code = COMMENT_OR_LITERAL.sub("", path.read_text()).partition("#[cfg(test)]\nmod tests")[0]
    directory = path.parent if path.stem in ("lib", "mod") else path.with_suffix("")
    for name in re.findall(r"\bmod (\w+);", code):
        child_path = directory / f"{name}.rs"
        module.children[name] = parse_rust_module(
            child_path if child_path.exists() else directory / name / "mod.rs", module
        )
    for visibility, tree in USE_STATEMENT.findall(code):
        for name, item_path in expand_use_tree(tree):
            if name == "*":
                module.glob_imports.append(item_path[:-1])
            elif item_path != (name,):
                module.bindings[name] = item_path
                if not visibility:
                    module.used_paths.add(item_path)
    code = re.sub(r"\bmod \w+;", "", USE_STATEMENT.sub("", code))
    module.item_names = set(ITEM_NAME.findall(code))
    module.used_paths |= {
        tuple(text.split("::")) for text in re.findall(r"(?<![\w.])(?<!::)(?:\w+(?:::\w+)+|[A-Z]\w*|\w+(?=[(!]))", code)
    }
    return module


def resolve_path(module: RustModule, path: ItemPath, depth: int = 0) -> RustModule | None:
    """Returns the module that defines the item at `path`, or `None` if the item is not in this crate."""
    if not path:
        return module
    name, rest = path[0], path[1:]
    if name in ("crate", "super") and module.parent:
        return resolve_path(module.parent, path if name == "crate" else rest, depth)
    if name == "crate":
        return resolve_path(module, rest, depth)
    if name in module.item_names and not (rest and name in module.children):
        return module
    if name in module.children and (rest or name not in module.bindings):
        return resolve_path(module.children[name], rest, depth)
    imported_paths = (
        [module.bindings[name] + rest]
        if name in module.bindings
        else [prefix + path for prefix in module.glob_imports if prefix[-1].islower()]
    )
    # Glob imports can refer to each other, so the depth is bounded.
    targets = (resolve_path(module, imported_path, depth + 1) for imported_path in imported_paths if depth < 5)
    return next(filter(None, targets), None)


def build_rust_graph(module: RustModule) -> ImportGraph:
    """Maps each file under `module` to the files that define the items it uses."""
    targets = (resolve_path(module, path) for path in module.used_paths)
    graph = {module.path: {target.path for target in targets if target and target is not module}}
    for child in module.children.values():
        graph |= build_rust_graph(child)
    return graph


def build_script_graph() -> ImportGraph:
    """Maps each file of the Python package and the web page to the files that it imports by a relative path."""
    graph: ImportGraph = {}
    for path in ROOT.glob("python/aixq/**/*.py"):
        imports = re.findall(r"^\s*from (\.+)([\w.]+) import", path.read_text(), re.MULTILINE)
        graph[path] = {path.parents[len(dots) - 1] / f"{name.replace('.', '/')}.py" for dots, name in imports}
    for path in ROOT.glob("web/js/**/*.js"):
        graph[path] = {(path.parent / name).resolve() for name in re.findall(r'from "(\.[^"]+)"', path.read_text())}
    return graph


def find_layer_violations(graph: ImportGraph) -> Iterator[str]:
    """Reports each import from `src/` of a module that ARCHITECTURE.md lists after the importing one."""
    rows = re.findall(r"^\| (`src/.*?) \|", (ROOT / "ARCHITECTURE.md").read_text(), re.MULTILINE)
    layers = [ROOT / name for name in re.findall(r"`(src/[^`]+)`", " ".join(rows))]
    ranks = {path: rank for path in graph for rank, layer in enumerate(layers) if path.is_relative_to(layer)}
    for path, targets in graph.items():
        if path in ranks:
            later_targets = sorted(target for target in targets if ranks.get(target, -1) > ranks[path])
            yield from (f"{path} imports {target}, which is in a later layer" for target in later_targets)
        elif path.is_relative_to(ROOT / "src") and path.name != "lib.rs":
            yield f"{path} is in no layer of the table in ARCHITECTURE.md"


def find_cycles(graph: ImportGraph) -> Iterator[str]:
    """Reports import cycles, removing one edge of each until `graph` is acyclic."""
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            graph[cycle[-2]].discard(cycle[-1])
            yield "import cycle: " + " -> ".join(map(str, cycle))
        else:
            return


def main() -> int:
    graph = build_script_graph()
    for crate_root in CRATE_ROOTS:
        graph |= build_rust_graph(parse_rust_module(ROOT / crate_root, None))
    violations = [*find_layer_violations(graph), *find_cycles(graph)]
    for violation in violations:
        print(violation.replace(f"{ROOT}/", ""))
    return int(bool(violations))


if __name__ == "__main__":
    sys.exit(main())
