"""Which files a shell command writes."""

import pytest

from retro_pipeline.core.diagnosis.shell_edits import edits_unnamed_files, files_written

TABLE = """for name, old, new in [("shop/a.py", "x", "y"), ("shop/b.py", "1/2", "0.5")]:
    file = Path(name)
    file.write_text(file.read_text().replace(old, new))"""


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i '' -e 's/a/b/' -e 's/c/d/' a.go b.go", "a.go b.go"),
        ("cd src && sed -Ei.bak 's|a|b.c|' a.ts", "src/a.ts"),
        ("perl -0pi -e 's/a/b/' lib/a.rb", "lib/a.rb"),
        ('for file in a.rs b.rs; do sed -i s/a/b/ "$file"; done', "a.rs b.rs"),
        ("cat <<'END' > a.py\nif a > b: pass\nEND\necho x >>b.py 2>/dev/null", "a.py b.py"),
        ("dir=web; printf x | tee -a $dir/a.js >&2", "web/a.js"),
        ("cp -r a.py b.py lib && git mv old.py new.py && mv c.py lib", "lib/a.py lib/b.py new.py lib/c.py"),
        ("git apply <<'END'\n--- a/a.c\n+++ b/a.c\n--- a/b.c\n+++ /dev/null\nEND", "a.c"),
        ("patch -p1 a.c < fix.diff", "a.c"),
        ("python3 -c \"s = open('a.py').read(); open('b.py', 'w').write(s)\"", "b.py"),
        (
            "uv run python - <<END\np = pathlib.Path('a.py')\np.write_text('')\np = 'b.py'\nopen(p, 'a')\nEND",
            "a.py b.py",
        ),
        (f"python - <<END\n{TABLE}\nEND", "shop/a.py shop/b.py"),
        ("node -e \"const f = 'a.js'; fs.writeFileSync(f, fs.readFileSync('b.js'))\"", "a.js"),
        ("ruby -e \"File.write('a.rb', '')\"; perl -e 'open(my $f, \">\", \"b.pl\")'", "a.rb b.pl"),
        (r"(gc src\A.cs) -replace 'a','b' | Set-Content -Encoding utf8 src\A.cs", r"src\A.cs"),
        ("@'\nit's > here\n'@ | Out-File -FilePath .\\a.ps1; Copy-Item a.cs -Destination b.cs", "a.ps1 b.cs"),
        ("[IO.File]::WriteAllText('A.cs', $text); New-Item -ItemType Directory out", "A.cs"),
        ("sed -n 1,5p a.py; echo 'a > b.py'; awk '$1 > 2' a.csv; ls 2>$null >NUL; git apply --check a.patch", ""),
        ("perl -Ilib -Mstrict a.pl; python -c \"print(open('a.py').read())\"; [[ a > b ]]; echo > $out", ""),
    ],
)
def test_the_written_files_are_named(command, files):
    assert files_written(command) == files.split()
    assert not edits_unnamed_files(command)


@pytest.mark.parametrize(
    "command",
    [
        "git apply fix.patch",
        "sed -i s/a/b/ src/*.py",
        "git grep -l a | xargs sed -i s/a/b/",
        "find . -name '*.go' -exec sed -i s/a/b/ {} +",
        "python -c \"for p in Path().rglob('*.py'): p.write_text(p.read_text().strip())\"",
    ],
)
def test_an_edit_is_known_even_if_its_files_are_not(command):
    assert (files_written(command), edits_unnamed_files(command)) == ([], True)
