"""The files kept of each release, and how its project is saved and put back."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("released")
STATE = ".claude/retro"
_ROOT = "@PROJECT@"
_DATABASES = ("store", "index")
# Every run draws the page and the charts anew, and Dagster migrates its own instance.
_LEFT_OUT = (".git/", *(f"{STATE}/{name}" for name in ("dagster/", "charts/", "report.html", "store.db", "index.db")))
_VECTORS_KEPT = 2  # each takes 3 kB, and a run computes those that it lacks


@dataclass(frozen=True)
class Release:
    name: str

    def read(self, name, root=_ROOT):
        return (FOLDER / self.name / name).read_text("utf-8").replace(_ROOT, str(root))

    def write(self, name, text, root=_ROOT):
        (FOLDER / self.name).mkdir(parents=True, exist_ok=True)
        (FOLDER / self.name / name).write_text(text.replace(str(root), _ROOT), "utf-8")

    def surface(self):
        return json.loads(self.read("surface.json"))

    def exports(self, project):
        return json.loads(self.read("exports.json", project.root))

    def files(self, project):
        return json.loads(self.read("files.json", project.root))

    def save(self, project, exports):
        """The files go into one, since git ignores `.claude/` and may convert line ends."""
        paths = {path.relative_to(project.root).as_posix(): path for path in sorted(project.root.rglob("*"))}
        files = {
            name: path.read_bytes().decode()
            for name, path in paths.items()
            if path.is_file() and not name.startswith(_LEFT_OUT) and path.suffix != ".lock"
        }
        self.write("files.json", json.dumps(files, indent=1, ensure_ascii=False) + "\n", project.root)
        self.write("exports.json", one_entry_a_line(exports), project.root)
        for name in _DATABASES:
            with closing(sqlite3.connect(project.root / STATE / f"{name}.db")) as database:
                statements = list(database.iterdump())
            surplus = [one for one in statements if one.startswith('INSERT INTO "embeddings"')][_VECTORS_KEPT:]
            self.write(f"{name}.sql", "".join(f"{one}\n" for one in statements if one not in surplus), project.root)

    def restore(self, project):
        for name, text in self.files(project).items():
            project.put(name, text)
        for name in _DATABASES:
            with closing(sqlite3.connect(project.root / STATE / f"{name}.db")) as database:
                database.executescript(self.read(f"{name}.sql", project.root))
        (project.root / STATE).chmod(0o700)  # as the release made it


RELEASES = [Release(path.parent.name) for path in sorted(FOLDER.glob("*/store.sql"))]


def one_entry_a_line(sections):
    """JSON of an object of lists and objects, laid out for reading and for diffs."""

    def dumped(value):
        return json.dumps(value, ensure_ascii=False)

    def laid_out(entries):
        if isinstance(entries, dict):
            return "{" + ",".join(f"\n  {dumped(key)}: {dumped(one)}" for key, one in entries.items()) + "\n }"
        return "[" + ",".join(f"\n  {dumped(one)}" for one in entries) + "\n ]"

    return "{" + ",".join(f"\n {dumped(name)}: {laid_out(one)}" for name, one in sections.items()) + "\n}\n"


def cut_to(old, new):
    """`new` without the keys that were added since, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(cut_to, old, new), *new[len(old) :]]
    return new
