"""What can be learned about a user's function from its source, without running it."""

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def digest(tree: ast.AST, ignored: str = "is_lazy") -> str:
    """The same for sources that differ only in comments, docstrings, layout or Python version.

    Imports have had the `ignored` field since Python 3.15.
    """

    def tokens(node: Any) -> Iterator[str]:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.AST):
            yield f"{type(node).__name__}("
            for name, value in ast.iter_fields(node):
                if name != ignored and (inside := list(tokens(value))):
                    yield from (f"{name}=", *inside)
            yield ")"
        elif isinstance(node, list):
            for item in node:
                yield from tokens(item)
        elif node is not None:
            yield repr(node)

    return hashlib.sha256(" ".join(tokens(tree)).encode()).hexdigest()[:16]


def local_modules(path: Path) -> dict[Path, ast.AST]:
    """The file, and those in its folder that it imports, directly or not."""
    found: dict[Path, ast.AST] = {}
    waiting = [path]
    while waiting:
        if (file := waiting.pop()) in found or not file.is_file():
            continue
        try:
            found[file] = ast.parse(file.read_bytes())
        except SyntaxError:
            continue  # importing it will say so
        for node in ast.walk(found[file]):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                root = file.parents[level - 1] if level else path.parent
                for alias in node.names:
                    place = root
                    for part in f"{getattr(node, 'module', None) or ''} {alias.name}".replace(".", " ").split():
                        place /= part
                        waiting += [place.with_name(f"{part}.py"), place / "__init__.py"]
    return found


def function_tree(function: Callable[..., Any]) -> ast.AST | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except OSError, TypeError, SyntaxError:
        return None


def returned_names(function: Callable[..., Any]) -> list[str] | None:
    """The keys that a plain function returns, if every `return` spells them out; else None."""
    tree = function_tree(function)
    if not isinstance(tree, ast.FunctionDef) or tree.decorator_list or hasattr(function, "__wrapped__"):
        return None
    pairs: list[tuple[Any, ast.expr]] = []
    for node in _own_returns(tree):
        match node.value:
            case ast.Dict(keys=keys, values=values):
                pairs += zip(
                    [key.value if isinstance(key, ast.Constant) else None for key in keys], values, strict=True
                )
            case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
                pairs += [(keyword.arg, keyword.value) for keyword in keywords]
            case _:
                return None
    texts = [isinstance(each, ast.JoinedStr) or isinstance(getattr(each, "value", None), str) for _, each in pairs]
    names = [name for (name, _), is_text in zip(pairs, texts, strict=True) if not is_text]
    return list(dict.fromkeys(names)) if names and all(isinstance(name, str) for name in names) else None


def _own_returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _own_returns(child)
