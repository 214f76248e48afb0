"""Infers a session's task type from its goal, and its domain from the files that it changed."""

import re
from collections import Counter
from collections.abc import Iterable

from retro_pipeline.records.failure_modes import snake_case

_OPENING = 160  # characters. Further on, a request describes its subject and no longer what to do.
# The first that matches decides.
_TASK_TYPES = (
    ("security", r"\b(?:security (?:review|audit|issue|fix|hole|alert|problem)|vulnerab\w+|cve-\d+|xss|csrf"
    r"|(?:sql|command|shell) injection|path traversal)\b|security-review|脆弱性|セキュリティ"),
    ("bugfix", r"\b(?:address|fix|resolve|got|have)\b.{0,40}\b(?:comments?|feedback|review)\b"),
    ("review", r"^/\S*review|\b(?:review|audit|double.check|proofread)\b(?! (?:comments?|feedback))|レビュー"),
    ("architecture", r"\b(?:(?<!/)architect\w+|re-?design|design (?:an?|the|doc)|adr|trade-?offs?)\b"
    r"|設計|アーキテクチャ"),
    ("chore", r"\b(?:merge conflicts?|rebase|cherry.pick|bump|lint(?:er|ing)?|(?:merged?|pull) (?:in |from )?"
    r"(?:origin|main|master)|(?:update|upgrade) (?:the |all )?dep\w+)\b|^(?:please )?(?:commit|push|release)\b"),
    ("test", r"\b(?:add|write|create)(?: \w+){0,3} tests?\b|\btest coverage\b|テストを(?:追加|書)"),
    ("docs", r"\b(?:readme|changelog|docs?|documentation|docstrings?|claude\.md|agents\.md)\b|ドキュメント"),
    ("bugfix", r"\b(?:fix\w*|bugs?|broken|breaks|crash\w*|fail(?:s|ed|ing|ure)?|regression|debug|panics?|flaky"
    r"|(?:does|do|is)(?: not|n't) work\w*|(?:an|this|getting) error)\b|修正|バグ|直して|エラー"),
    ("refactor", r"\b(?:refactor\w*|rename|extract|clean ?up|simplify|de-?duplicate|consolidate|remove|move)\b"
    r"|リファクタ|整理"),
    ("feature", r"\b(?:add|implement|create|build|support|introduce|make|change|update|allow|write)\b|追加|実装|作成"),
    ("question", r"^(?:why|what|where|when|how|which|who|does|do|is|are|explain)\b|[?？]$|教えて|なぜ"),
)  # fmt: skip
_TASK_PATTERNS = [(name, re.compile(pattern)) for name, pattern in _TASK_TYPES]
# For the hooks, which cannot import this: each pattern in its turn, and whether such a task changes code.
CHANGES_CODE = [(pattern, name in ("bugfix", "feature", "refactor", "test")) for name, pattern in _TASK_TYPES]
_SYNONYMS = {
    "bugfix": "bug bug_fix fix debug debugging",
    "review": "code_review reviewing",
    "docs": "doc documentation",
    "test": "tests testing",
    "refactor": "refactoring",
    "feature": "implementation new_feature",
    "architecture": "design",
    "security": "security_review security_audit",
}
_STANDARD_TYPE = {word: name for name, words in _SYNONYMS.items() for word in words.split()}

DOMAINS_WITHOUT_TESTS = ("ci", "configuration", "docs", "infrastructure")
_AREAS = {
    "ci": re.compile(r"\.github/workflows/|\.gitlab-ci|\.circleci/|Jenkinsfile"),
    "infrastructure": re.compile(r"Dockerfile|compose\.ya?ml$|\.tf$|(?:^|/)(?:helm|k8s)/"),
    "database": re.compile(r"\.(?:sql|prisma)$|(?:^|/)migrations?/"),
}
_EXTENSIONS = {
    "python": "py pyi ipynb", "go": "go", "rust": "rs", "typescript": "ts mts", "javascript": "js mjs cjs",
    "frontend": "tsx jsx vue svelte css scss html", "java": "java", "kotlin": "kt kts", "ruby": "rb", "php": "php",
    "swift": "swift", "csharp": "cs", "c": "c h", "cpp": "cc cpp hpp", "shell": "sh bash zsh ps1", "elixir": "ex exs",
    "docs": "md mdx rst adoc", "configuration": "json yaml yml toml ini",
}  # fmt: skip
_DOMAIN_OF_EXTENSION = {ending: name for name, endings in _EXTENSIONS.items() for ending in endings.split()}


def infer_task_type(intent: str | None, has_edited: bool = False) -> str | None:
    """Infers the task type from the goal. A question that led to edits was a request."""
    opening = (intent or "").lower().replace("’", "'")[:_OPENING].strip()
    found = next((name for name, pattern in _TASK_PATTERNS if pattern.search(opening)), None)
    return None if found == "question" and has_edited else found


def standard_type(stated: str | None) -> str | None:
    """Returns the form in which task types are compared: `Code Review` becomes `review`."""
    name = snake_case(stated or "")
    return _STANDARD_TYPE.get(name, name) or None


def infer_domain(paths: Iterable[str]) -> str | None:
    """Returns the area or language of most of the files. Documents and settings decide only where there is no code."""
    found = Counter(filter(None, map(_domain_of, sorted(set(paths)))))
    return max(found, key=lambda name: (name not in ("docs", "configuration"), found[name]), default=None)


def _domain_of(path: str) -> str | None:
    path = path.replace("\\", "/")
    if "/.claude/plans/" in path:
        return None
    area = next((name for name, pattern in _AREAS.items() if pattern.search(path)), None)
    return area or _DOMAIN_OF_EXTENSION.get(path.rpartition(".")[2].lower())
