"""The Python API of reflection. Each class takes a project's folder, and defaults to the one that `retro` would use."""

from retro_pipeline.analysts.trigger import ReflectionTrigger
from retro_pipeline.records.reflections import ReflectionResult
from retro_pipeline.reflection.recognizer import PatternRecognizer
from retro_pipeline.reflection.service import MetacognitiveReflectionService
from retro_pipeline.reflection.store import ReflectionStore

__all__ = [
    "MetacognitiveReflectionService",
    "PatternRecognizer",
    "ReflectionResult",
    "ReflectionStore",
    "ReflectionTrigger",
]
