"""Sorts files into the kinds for which a project has conventions: by their ending, and tests apart."""

_OF_TESTS = frozenset({"test", "tests", "spec", "specs", "e2e"})


def is_a_test(path: str) -> bool:
    """Takes the path within the project, since a folder above it may have any name."""
    return not _OF_TESTS.isdisjoint(path.replace("\\", "/").replace("_", "/").replace(".", "/").split("/")[:-1])


def kind_of_file(path: str) -> str:
    """Returns a kind such as `go` or `go test`."""
    ending = path.replace("\\", "/").rpartition("/")[2].rpartition(".")[2].lower()
    return f"{ending} test" if is_a_test(path) else ending
