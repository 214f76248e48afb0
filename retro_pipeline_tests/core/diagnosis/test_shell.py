"""Which programs a command runs."""

import pytest

from retro_pipeline.core.diagnosis.shell import invocations


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cd api && CI=1 timeout -k 5 60 uv run --with pytest-cov --extra dev pytest -q", ["pytest"]),
        ("env -u DEBUG rtk proxy cargo +nightly --locked clippy", ["cargo clippy"]),
        ("pnpm --filter cart exec vitest run | tail -5", ["vitest", "tail"]),
        ("npx -y -p typescript@5 tsc; bunx eslint@9 .", ["tsc", "eslint"]),
        ("npm -w cart run lint", ["npm run lint"]),
        ("docker compose -f ci.yml exec -T -e A=1 web bundle exec rspec", ["rspec"]),
        ("mise exec node@22 -- npm test", ["npm test"]),
        ("coverage run --source shop -m pytest", ["pytest"]),
        ("""/bin/zsh -lc 'go vet ./... && bash -c "go test ./..."'""", ["go vet", "go test"]),
        ("bash <<'END'\nmake lint\nEND\nls", ["make lint", "ls"]),
        ("cat > notes.md <<END\nit's time for pytest\nEND\ngit add .", ["cat", "git add"]),
        ('git commit -m "$(cat <<\'END\'\nRun "pytest; make"\nEND\n)" && git push', ["git commit", "git push"]),
        ("# pytest isn't needed\necho 'a; pytest' \\\n  b", ["echo"]),
        ("for one in a b; do (cd $one && go test); done", ["go test"]),
        ("result=$(cargo test 2>&1); command -v jest", ["cargo test", "command"]),
        ("py -3.12 -X utf8 -m pytest", ["pytest"]),
        (r".\venv\Scripts\Python.EXE -m mypy src; .\gradlew.bat check", ["mypy", "gradlew check"]),
        (r'& "D:\Build Tools\dotnet.exe" test; cd C:\shop\; .\mvnw.cmd verify', ["dotnet test", "mvnw verify"]),
        ('cmd /d /s /c "cd /d D:\\shop & npm.cmd run build"', ["npm run build"]),
        ("pwsh -NoProfile -Command \"$env:CI = 'true'; $out = npx jest `\n --ci\"", ["jest"]),
        ("@'\ndon't run pytest\n'@ | Set-Content a.txt", ["don't run pytest", "Set-Content"]),
    ],
)
def test_the_programs_are_found_behind_launchers_and_not_in_quoted_text(command, names):
    assert [step.name for step in invocations(command)] == names


def test_an_invocation_has_its_words_launcher_folder_and_redirections():
    first, second = invocations("cd web && (cd ui && uv run pytest -k 'a or b' >log 2>&1) | tee all.log")
    assert (first.words, first.launcher) == (("pytest", "-k", "a or b"), ("uv", "run"))
    assert (first.directory, second.directory) == ("web/ui", "web")
    assert (first.redirects, first.piped_to) == (((">", "log"), ("2>&1", "")), second)
