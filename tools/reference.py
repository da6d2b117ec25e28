"""The reference: a page for each public name, from its numpydoc docstring, grouped by task."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docstring_parser import Docstring, DocstringStyle, parse
from names import NBS, Name, address, examples, public_names, title

# A name's task is that of the longest prefix of its notebook's path, less the numbers.
# A folder that no prefix matches is a task of its own.
TASKS = {
    "Fit, integrate and compare": ["core/", "core/evidence/estimate."],
    "Write a model and its priors": ["core/model/"],
    "Choose an estimator": ["core/evidence/", "core/sampling/", "core/proposals/"],
    "Read, save and load results": [
        "core/model/results",
        "core/compare/table",
        "core/compare/storage",
        "core/io/",
        "core/base/",
    ],
    "Use other programs' models and draws": ["interop/"],
    "Read sequences and trees": ["phylo/read/", "phylo/api"],
    "Model sequences": ["phylo/", "phylo/topologies/model_maker"],
    "Test trees and clades": ["phylo/topologies/"],
    "Date a tree": ["phylo/topologies/dated/", "phylo/topologies/signal", "phylo/read/dates"],
    "Read a study": ["mixed/read/", "mixed/population/arguments"],
    "Model a study": ["mixed/"],
    "Choose how a study is fitted": [
        f"mixed/population/{name}" for name in ("subject_integrals", "methods", "saem", "bayes")
    ],
    "Check a study's fit": [
        "mixed/shared/",
        *(f"mixed/population/{name}" for name in ("subjects", "subject_plots", "covariate_search")),
    ],
    "Explore in Jupyter": ["explore/"],
    "Try the bundled data": ["core/data", "mixed/examples"],
}


def task(name: Name) -> str:
    "What a name is for."
    path = re.sub(r"\b\d+[a-z]?_", "", name.page.relative_to(NBS).as_posix())
    matches = [(len(start), task) for task, starts in TASKS.items() for start in starts if path.startswith(start)]
    return max(matches)[1] if matches else path.split("/")[0]


def tasks() -> dict[str, list[Name]]:
    "Each public thing once, under the first of its names."
    grouped: dict[str, list[Name]] = {task: [] for task in TASKS}
    for name in public_names():
        if name is name.first:
            grouped.setdefault(task(name), []).append(name)
    return {task: names for task, names in grouped.items() if names}


def _parsed(thing: Any) -> Docstring:
    return parse(inspect.getdoc(thing) or "", DocstringStyle.NUMPYDOC)


def _prose(text: str | None) -> str:
    "A docstring's words as Markdown: outside backticks, the signs of markup and mathematics are only themselves."
    return re.sub(
        r"`[^`]*`|[*<$@^~\\\[]", lambda found: found[0] if found[0][0] == "`" else "\\" + found[0], text or ""
    )


def _call(written: str, thing: Any) -> str:
    "How it is called, with the defaults and without the annotations."
    signature = inspect.signature(thing)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name not in ("self", "cls")]
    call = written + str(inspect.Signature(plain))
    return re.sub(r"<function (\S+) at \w+>", r"\1", call)


def _commented(function: Any) -> dict[str, str]:
    "The comment after each parameter, where a method is documented in that way."
    source = textwrap.dedent(inspect.getsource(function))
    head = source.splitlines()[: ast.parse(source).body[0].body[0].lineno - 1]  # type: ignore[attr-defined]
    return dict(re.findall(r"^ +\**(\w+)[:=,].*?  # (?!type:|noqa)(.*)", "\n".join(head), re.M))


def _definition(term: str, kind: str | None, words: str | None) -> str:
    return f"{term} {f'[{_prose(kind)}]{{.kind}}' if kind else ''}\n:   {' '.join(_prose(words).split())}"


def _anchor(written: str) -> str:
    return re.sub(r"\W", "", written)


def _body(thing: Any, heading: str, anchored: bool) -> Iterator[str]:
    "The sections of a docstring. `heading` is the format of their titles."
    doc, last = _parsed(thing), None
    yield _prose(doc.description)
    for item in doc.meta:
        section = {"param": "Parameters", "attribute": "Attributes"}.get(item.args[0], item.args[0])
        if section != last:
            yield heading.format((last := section).replace("_", " ").capitalize())
        if names := getattr(item, "arg_name", None):
            words = re.split(r", *", names)
            terms = [f"[`{word}`]{{#{item.args[0]}-{_anchor(word)}}}" if anchored else f"`{word}`" for word in words]
            yield _definition(", ".join(terms), item.type_name, item.description)
        elif kind := getattr(item, "type_name", None):
            yield _definition(f"[{_prose(kind)}]{{.kind}}", None, item.description)
        elif snippet := getattr(item, "snippet", None):
            yield f"```python\n{snippet}\n{item.description or ''}\n```"
        else:
            yield _prose(item.description)


def _members(kind: type) -> dict[str, Any]:
    "A class's documented methods and properties, with those that it inherits within the package."
    found = {}
    for base in reversed([base for base in kind.__mro__ if base.__module__.startswith("modsel")]):
        for name, member in vars(base).items():
            member = getattr(member, "__func__", member)
            documented = inspect.isfunction(member) or isinstance(member, property | cached_property)
            if name[0] != "_" and documented and member.__doc__:
                found[name] = member
    return found


def page(name: Name) -> str:
    "The page of one name, as Markdown."
    thing, parts = name.thing, [f"---\ntitle: {name.written}\ntoc: false\n---"]
    # A class that lists no parameters is made by the library, so how it is called is of no use.
    if inspect.isfunction(thing) or "Parameters\n---" in (inspect.getdoc(thing) or ""):
        parts.append(f"```python\n{_call(name.written, thing)}\n```")
    parts += _body(thing, "## {}", anchored=True)
    if inspect.ismodule(thing):
        inside = [other for other in public_names() if other.written.startswith(f"{name.written}.")]
        parts += [_definition(f"`{other.written}`", None, other.summary) for other in inside]
    if inspect.isclass(thing) and (members := _members(thing)):
        parts.append("## Methods and properties")
        for word, member in members.items():
            is_method = inspect.isfunction(member)
            parts.append(f"### `{_call(f'.{word}', member) if is_method else f'.{word}'}` {{#member-{word}}}")
            parts += _body(member, "**{}**", anchored=False)
            parts += [_definition(f"`{k}`", None, v) for k, v in (_commented(member) if is_method else {}).items()]
    parts.append("## Examples and source")
    if aliases := [f"`{other.written}`" for other in public_names() if other.first is name and other is not name]:
        parts.append(f"It is also {' and '.join(aliases)}.")
    links = [f"- [{title(used)}]({address(used)})" for used in examples(name) if used != name.page]
    return "\n\n".join([*parts, "\n".join([*links, f"- [The source, with its examples]({name.source})"])]) + "\n"


def _in_its_package(first: Name) -> list[Name]:
    "The names by which the package of `first` offers the same thing."
    return [name for name in public_names() if name.first is first and name.package == first.package]


def index_page() -> str:
    "Every name by its task. A name without an example is an error."
    offered = [name for name in public_names() if name.written.count(".") == 1]
    if bare := [name.written for name in offered if not examples(name)]:
        raise SystemExit(f"These public names have no visible example: {', '.join(bare)}")
    parts = ["---\ntitle: Reference\ndescription: Every public name, by what it is for.\n---"]
    parts.append(
        "The names are as they stand after `import modsel as ms` and `from modsel import explore, mixed, phylo`."
    )
    for task, firsts in tasks().items():
        # A package may offer one thing by two names, and a reader may look for either.
        names = [name for first in firsts for name in _in_its_package(first)]
        parts += [f"## {task}", *(_definition(f"`{name.written}`", None, name.summary) for name in names)]
    return "\n\n".join(parts) + "\n"


def exact_matches() -> dict[str, list[dict[str, str]]]:
    "For each name, parameter, attribute and member, the entries that the bare word leads to, in the order of the tasks."
    matches: dict[str, list[dict[str, str]]] = {}
    for name in (name for names in tasks().values() for name in names):
        found = [(name.name, name.written, "title-block-header"), (name.written, name.written, "title-block-header")]
        for item in _parsed(name.thing).params:
            for word in map(_anchor, item.arg_name.split(",")):
                written = f"{name.written}.{word}" if item.args[0] == "attribute" else f"{name.written}({word}=)"
                found.append((word, written, f"{item.args[0]}-{word}"))
        for word in _members(name.thing) if inspect.isclass(name.thing) else ():
            found.append((word, f"{name.written}.{word}", f"member-{word}"))
        for word, written, anchor in found:
            link = f"{name.link[1:].removesuffix('.md')}.html#{anchor}"
            matches.setdefault(word.lower(), []).append(dict(href=link, title=written))
    return matches
