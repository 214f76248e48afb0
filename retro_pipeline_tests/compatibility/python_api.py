"""The public Python names, each with how it is called."""

import dataclasses
import inspect
import re
from contextlib import suppress
from importlib import import_module
from typing import get_args, get_type_hints

from retro_pipeline_tests.compatibility.commands import DOCS

_PACKAGES = ("retro_pipeline", "retro_pipeline.reflection")
_ANALYSES = ("trend", "drift", "application", "grouping", "recurring", "rates")
# The docs and the installed programs name these without an import statement.
_NAMED_OTHERWISE = (
    "retro_pipeline.definitions:defs",
    "retro_pipeline.core.errors:RetroError",
    "retro_pipeline.cli.app:main",
    "retro_pipeline.hooks.entry:main",
)
_IMPORT = re.compile(r"^ *from (retro_pipeline[\w.]*) import (\w.*)$", re.MULTILINE)


def python_names(project, release, known):
    """`module:Class.member`, and `module:function().field` for a result. Known names are looked up wherever they are
    defined now, and whatever the docs say by now."""
    roots = {name.partition(":")[0] + ":" + re.match(r"\w+", name.partition(":")[2])[0] for name in known or ()}
    found = {f"{name}:__all__[{one}]": None for name in _PACKAGES for one in import_module(name).__all__}
    for root in sorted(roots or _offered()):
        module, _, name = root.partition(":")
        with suppress(ImportError, AttributeError):  # the comparison names what is missing
            value = getattr(import_module(module), name)
            found |= _described(root, value, in_depth=module in _PACKAGES or name == "assess_trend")
    return found


def _offered():
    names = {*_NAMED_OTHERWISE, *(f"{name}:{one}" for name in _PACKAGES for one in import_module(name).__all__)}
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        for module, imported in _IMPORT.findall(page.read_text("utf-8")):
            names |= {f"{module}:{name}" for name in imported.split(", ")}
    for module in (import_module(f"retro_pipeline.analysis.{name}") for name in _ANALYSES):
        names |= {
            f"{module.__name__}:{name}"
            for name, value in vars(module).items()
            if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
        }
    return names


def _is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("retro_pipeline.")


def _described(name, value, in_depth):
    if inspect.isroutine(value):
        results = _classes_in(_hints(value).get("return")) if in_depth else ()
        return {name: _signature(value)} | {f"{name}().{field}": None for one in results for field in _fields(one)}
    if not _is_ours(value) or issubclass(value, Exception):
        return {name: None}
    found = {name: _signature(value)} | dict.fromkeys(_field_paths(name, value, in_depth))
    for member in sorted({one for base in value.__mro__ if _is_ours(base) for one in vars(base) if one[0] != "_"}):
        own = inspect.getattr_static(value, member)
        if inspect.isfunction(own) or isinstance(own, classmethod | staticmethod):
            found |= _described(f"{name}.{member}", getattr(value, member), in_depth)
        elif inspect.isdatadescriptor(own) or inspect.ismethoddescriptor(own):
            found[f"{name}.{member}"] = None
    return found


def _hints(value):
    try:
        return get_type_hints(value)
    except NameError:  # a name that only the type checker imports
        return getattr(value, "__annotations__", {})


def _classes_in(hint):
    return [hint] if _is_ours(hint) else [one for inner in get_args(hint) for one in _classes_in(inner)]


def _fields(class_):
    if dataclasses.is_dataclass(class_):
        names = [field.name for field in dataclasses.fields(class_)]
    else:
        names = getattr(class_, "model_fields", None) or getattr(class_, "__struct_fields__", None)
    return [name for name in names or getattr(class_, "_fields", ()) if name[0] != "_"]


def _field_paths(name, class_, in_depth):
    hints = _hints(class_) if in_depth else {}
    for field in _fields(class_):
        yield f"{name}.{field}"
        for inner in _classes_in(hints.get(field)):
            yield from _field_paths(f"{name}.{field}", inner, in_depth)


def _signature(value):
    given = [one for one in inspect.signature(value).parameters.values() if one.name != "self"]
    plain = [one for one in given if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    signature = {
        "positional": [one.name for one in plain if one.kind != one.KEYWORD_ONLY],
        "named": [one.name for one in plain if one.kind != one.POSITIONAL_ONLY],
        "required": [one.name for one in plain if one.default is one.empty],
    }
    return signature | ({"is_async": True} if inspect.iscoroutinefunction(value) else {})
