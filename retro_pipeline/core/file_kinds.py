"""Sorts files into the kinds for which a project has conventions: by their ending, and tests apart."""

_OF_TESTS = frozenset({"test", "tests", "spec", "specs", "e2e"})


def is_a_test(path: str) -> bool:
    """Tells whether the file is a test.

    Give it the path within the project, since a folder above that may have any name.
    """
    parts = path.replace("\\", "/").replace("_", "/").replace(".", "/").split("/")[:-1]
    return any(part.lower() in _OF_TESTS or part.endswith(("Test", "Tests")) for part in parts)


def kind_of_file(path: str) -> str:
    """Returns a kind such as `go` or `go test`. It is empty for a file without an ending."""
    stem, _, ending = path.replace("\\", "/").rpartition("/")[2].rpartition(".")
    return f"{ending.lower()}{' test' * is_a_test(path)}" if stem else ""
