"""The package's public names: where each is defined, its entry in the reference, and an example of its use."""

import ast
import inspect
import pkgutil
import re
import textwrap
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import nbformat
from nbdev.doclinks import nbglob

import modsel

NBS = Path("nbs").resolve()


@dataclass(frozen=True)
class Name:
    "`thing`, as `package` offers it."

    package: str
    name: str
    thing: Any

    @property
    def written(self) -> str:
        "As the book writes it: `ms.fit`, `phylo.model`."
        return f"{'ms' if self.package == 'modsel' else self.package.removeprefix('modsel.')}.{self.name}"

    @cached_property
    def page(self) -> Path:
        "The notebook that defines it."
        module = Path(inspect.getfile(inspect.unwrap(self.thing)))
        return (
            module.parent / re.findall(r"File to edit: (\S+\.ipynb)", module.read_text(encoding="utf-8"))[0]
        ).resolve()

    @property
    def anchor(self) -> str:
        return "" if inspect.ismodule(self.thing) else f"#name-{self.thing.__name__}"

    @property
    def link(self) -> str:
        return address(self.page) + self.anchor

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.thing) or "").split("\n\n")[0].split())


def address(page: Path) -> str:
    "A link to a notebook from anywhere on the site."
    return "/" + page.relative_to(NBS).as_posix()


def notebooks() -> list[Path]:
    "The chapters, then the guides, then the reference."
    return sorted(
        (Path(path).resolve() for path in nbglob(NBS)),
        key=lambda path: (path.parent != NBS, path.parent.name != "guides", path),
    )


@cache
def public_names() -> list[Name]:
    "All that `modsel` and its subpackages list in `__all__`."
    packages = ["modsel", *(found.name for found in pkgutil.iter_modules(modsel.__path__, "modsel.") if found.ispkg)]
    modules = [import_module(package) for package in packages]
    return [
        Name(module.__name__, name, getattr(module, name))
        for module in modules
        for name in getattr(module, "__all__", ())
    ]


@cache
def _code(page: Path) -> list[tuple[str, bool]]:
    "Each code cell, and whether it is an example: one that is shown, and is neither exported nor only imports."
    sources = [cell.source for cell in nbformat.read(page, 4).cells if cell.cell_type == "code"]
    return [
        (source, not re.search(r"^#\| *(export|hide|default_exp)", source, re.M) and not only_imports(source))
        for source in sources
    ]


def only_imports(source: str) -> bool:
    "Whether a cell starts with an import, and defines and calls nothing."
    return bool(re.match(r"(#.*\n)*(from|import) ", source)) and not re.search(
        r"^(def|class) |^[\w.]+\(|= .*\(", source, re.M
    )


def example(name: Name) -> Path | None:
    "A page with an example: one that names it, or else the example that follows its definition."
    aliases = "|".join(re.escape(other.written) for other in public_names() if other.thing is name.thing)
    for page in (name.page, *notebooks()):
        written = name.name if page == name.page else aliases
        if any(shown and re.search(rf"\b({written})\b", source) for source, shown in _code(page)):
            return page
    cells = _code(name.page)  # a result's class is seldom named by the code that gets one
    defined = [i for i, (source, _) in enumerate(cells) if re.search(rf"^class {name.name}\b", source, re.M)]
    return name.page if defined and any(shown for _, shown in cells[defined[0] :]) else None


def _signature(function: Any) -> str:
    "The lines from `def` to the colon, with their comments."
    source = textwrap.dedent(inspect.getsource(function))
    node: Any = ast.parse(source).body[0]
    return "\n".join(source.splitlines()[node.lineno - 1 : node.body[0].lineno - 1]).rstrip()


def _class_outline(kind: type) -> str:
    "A class's fields, constructor and documented members, with those that it inherits within the package."
    members: dict[str, str] = {}
    for base in reversed([base for base in kind.__mro__ if base.__module__.startswith("modsel")]):
        source = inspect.getsource(base)
        lines, (definition,) = source.splitlines(), ast.parse(source).body
        for node in definition.body:  # type: ignore[attr-defined]
            if isinstance(node, ast.AnnAssign) and not (field := ast.unparse(node.target)).startswith("_"):
                members[field] = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            elif isinstance(node, ast.FunctionDef) and (
                node.name == "__init__" or (node.name[0] != "_" and ast.get_docstring(node))
            ):
                head = "\n".join(lines[node.lineno - 1 : node.body[0].lineno - 1])
                if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
                    members[node.name] = (
                        f"    {node.name}: {ast.unparse(node.returns or node)}  # {ast.get_docstring(node)}"
                    )
                else:
                    members[node.name] = (
                        "\n"
                        + head
                        + "\n        "
                        + (f'"{ast.get_docstring(node)}"' if ast.get_docstring(node) else "...")
                    )
    ordered = sorted(members.values(), key=lambda member: member.startswith("\n"))
    bases = ", ".join(base.__name__ for base in kind.__bases__ if base is not object and base.__name__[0] != "_")
    return "\n".join([f"class {kind.__name__}{f'({bases})' if bases else ''}:", *(ordered or ["    ..."])])


def entry(name: Name) -> str:
    "The heading, summary and signature of a function or class, as Markdown."
    outline = _class_outline(name.thing) if inspect.isclass(name.thing) else _signature(name.thing)
    return f"### `{name.written}` {{{name.anchor}}}\n\n{name.summary}\n\n```python\n{outline}\n```"


def index_page() -> str:
    "A table of every public name. A name without an example is an error."
    examples = {name.written: example(name) for name in public_names()}
    if bare := [written for written, page in examples.items() if page is None]:
        raise SystemExit(f"These public names have no visible example: {', '.join(bare)}")
    lines = ["---\ntitle: Every public name\ndescription: What each one is, and where to see it used.\n---"]
    for package in dict.fromkeys(name.package for name in public_names()):
        lines.append(f"\n## {package}\n\n| name | what it is | |\n|----|----------|--|")
        for name in (name for name in public_names() if name.package == package):
            page, summary = examples[name.written], re.sub(r"\|(?=[^`]*(`[^`]*`[^`]*)*$)", r"\\|", name.summary)
            lines.append(
                f"| [`{name.name}`]({name.link}) | {summary} | [example]({name.link if page == name.page else address(page)}) |"
            )
    return "\n".join(lines) + "\n"
