"""`.learnings` folders."""

from retro_pipeline.reports.audit import Auditor

ERRORS = """\
# Errors

```markdown
## [ERR-YYYYMMDD-XXX] template
```

## [ERR-20260105-001] identity

**Logged**: 2026-01-05T10:00:00+08:00
**Status**: pending

### Summary
The release commit failed with password=hunter2hunter2

### Error
````text
fatal: unable to auto-detect email address
## [ERR-20260101-009] only output
```
````

### Suggested Fix
Pass the author with `--author`.

### Metadata
- Recurrence-Count: 4

---

## [ERR-20260105-001] the same id again

### Summary
Imported a module that was never installed
"""
LEARNINGS = """\
## [LRN-20260107-001] best_practice
**Area**: tests
### Summary
Cart totals are integer cents
## [LRN-20260106-001] correction
- **Status:** promoted
### Summary
Invoice numbers come from a counter row
"""


def log(project, name, text):
    (project.root / ".learnings").mkdir(exist_ok=True)
    (project.root / ".learnings" / name).write_text(text)


def test_entries_are_read_and_are_no_sessions(project):
    log(project, "ERRORS.md", ERRORS)
    log(project, "LEARNINGS.md", LEARNINGS)
    project.retrospect(0)
    findings = project.run()
    assert (findings.session_count, findings.skipped) == (1, [])
    assert project.column("batches", "sessions_analyzed") == [["s000"]]
    assert [(row["entry_id"], row["logged_at"][:13], row["line"]) for row in project.rows("entries")] == [
        ("ERR-20260105-001#2", "2026-01-05T00", 30),
        ("ERR-20260105-001", "2026-01-05T02", 7),
        ("LRN-20260106-001", "2026-01-06T00", 5),
        ("LRN-20260107-001", "2026-01-07T00", 1),
    ]
    assert project.column("learnings", "session_id") == project.column("failures", "session_id") == [None, None]
    assert "hunter2" not in str(project.rows("entries")) + project.dashboard
    assert "**4 times:** The release commit failed" in project.dashboard
    with project.store() as store:
        assert Auditor(project.workspace, store).follow("ERR-20260105-001").facts[-1].endswith("ERRORS.md:7")


def test_entries_become_lessons_and_fixes_and_follow_edits(project):
    log(project, "ERRORS.md", ERRORS)
    log(project, "LEARNINGS.md", LEARNINGS)
    project.run()
    states = {row["entry_id"]: row["state"] for row in project.rows("lessons")}
    assert states == {"ERR-20260105-001": "active", "LRN-20260107-001": "candidate"}
    error = "Exit code 128\nfatal: unable to auto-detect email address (got 'a@b')"
    fix = project.hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": "git commit"}, error=error)
    assert ("`--author`" in fix, "auto-detect" in fix) == (True, False)

    log(project, "ERRORS.md", ERRORS.replace("pending", "wont_fix"))
    log(project, "LEARNINGS.md", LEARNINGS.partition("## [LRN-20260106")[0].replace("integer", "whole"))
    project.run()
    assert (len(project.rows("entries")), project.column("lessons", "text")) == (3, ["Cart totals are whole cents."])


def test_a_fence_that_never_closes_is_named(project):
    log(project, "LEARNINGS.md", LEARNINGS.replace("## [LRN-20260106", "```\n## [LRN-20260106"))
    (skipped,) = project.run().skipped
    assert skipped.reason.startswith("line 5: a code fence is never closed")


def test_a_deleted_entry_goes_though_another_has_a_problem(project):
    undated = LEARNINGS.replace("**Area**: tests", "**Logged**: last Tuesday")
    log(project, "LEARNINGS.md", undated)
    project.run()
    log(project, "LEARNINGS.md", undated.partition("## [LRN-20260106")[0])
    project.run()
    assert project.column("entries", "entry_id") == ["LRN-20260107-001"]
    log(project, "LEARNINGS.md", "# Learnings\n")
    project.run()
    assert project.rows("entries") == project.rows("lessons") == []


def test_headings_that_are_no_sections_or_entries(project):
    text = (
        "## ERR-20260102-001: build\n### Summary\nA\n### Error\n# some-package\nB\n### Suggested Fix\n#### First\nC\n"
    )
    others = "### [FEAT-20260102-001] wish\n### Summary\nD\n<!--\n## [ERR-20260102-002]\n### Summary\nE\n-->\n"
    log(project, "ERRORS.md", text + others)
    project.run()
    (entry,) = project.rows("entries")
    assert (entry["summary"], entry["error"], entry["advice"]) == ("A", "# some-package B", "#### First C")


def test_an_entry_keeps_its_id_through_an_edit_and_adds_to_a_session_that_agrees(project):
    log(project, "ERRORS.md", ERRORS)
    project.run()
    first = project.column("lessons", "lesson_id")
    log(
        project,
        "ERRORS.md",
        ERRORS.replace("The release commit failed with password=hunter2hunter2", "Git had no identity"),
    )
    project.run()
    assert project.column("lessons", "lesson_id") == first
    project.learn(0, "Git had no identity. Pass the author with `--author`.", 0.5)
    project.run()
    assert [(row["state"], row["logged_as"]) for row in project.rows("lessons")] == [("active", ["ERR-20260105-001"])]
