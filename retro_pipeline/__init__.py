"""Find out whether a coding agent is getting better, and what it keeps getting wrong."""

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from retro_pipeline.api.pattern_recognizer import PatternRecognizer
    from retro_pipeline.api.reflection_service import MetacognitiveReflectionService
    from retro_pipeline.api.reflection_store import ReflectionStore
    from retro_pipeline.api.tables import load
    from retro_pipeline.records.meta_retrospection import MetaRetrospection
    from retro_pipeline.records.reflections import ReflectionResult
    from retro_pipeline.records.retrospection import Retrospection
    from retro_pipeline.reflection.trigger import ReflectionTrigger
    from retro_pipeline.sources.tracer import LocalTracer

__all__ = [
    "LocalTracer",
    "MetaRetrospection",
    "MetacognitiveReflectionService",
    "PatternRecognizer",
    "ReflectionResult",
    "ReflectionStore",
    "ReflectionTrigger",
    "Retrospection",
    "load",
]

# Loaded on first use: importing the package must stay as cheap as the standard library.
_MODULES = {
    "LocalTracer": "sources.tracer",
    "MetaRetrospection": "records.meta_retrospection",
    "MetacognitiveReflectionService": "api.reflection_service",
    "PatternRecognizer": "api.pattern_recognizer",
    "ReflectionResult": "records.reflections",
    "ReflectionStore": "api.reflection_store",
    "ReflectionTrigger": "reflection.trigger",
    "Retrospection": "records.retrospection",
    "load": "api.tables",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
