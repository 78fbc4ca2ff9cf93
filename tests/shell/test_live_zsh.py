"""Real zsh changes scratch files. The analysis names each file that it changed."""

import subprocess

import pytest

from gatepost.actions.rating.paths import is_selected
from gatepost.shell.disk import within

pytestmark = pytest.mark.live

FILES = ("a/one.md", "a/b/c/two.md", "d/three.txt", "four.txt", "FIVE")
SCRIPTS = """
rm -f **/*.md
rm -f a/**/*.md(.N)
zsh -fc 'D=(d a); rm -r $D'
echo x >! four.txt
echo x >>! four.txt
echo x >!four.txt
echo x &>! four.txt
echo x >| four.txt
echo x > new > four.txt
D=(d a); rm -r $D
D=(a d); rm -r ${D[1]}
D=(a d); rm -r $D[2]
D=(a d); rm -r "$D[1]"
F=a/one.md; rm -r $F:h
F=a/b/c/two.md; rm -r "$F:h:h"
F=x/four.txt; rm $F:t
F=four.txt.bak; rm $F:r
F=five; rm $F:u
F=x.d; rm -r $F:e
for F in a/*.md; do rm -r $F:h; done
D=d; true | D=a; rm -r $D
true | cd a; rm one.md
f() { cd d; }; true | f; rm three.txt
nocorrect rm four.txt
print x > four.txt
"""
UNKNOWN_SCRIPTS = """
D=d; echo a | read D; rm -r $D
D='a d'; rm -r $=D
D='*.txt'; rm $~D
F=a/one.md; rm -r ${F:h}
F=x.txt; rm $F:s/x/four/
D=(d a); rm -r $D[-1]
"""


def changed_by_zsh(workstation, script):
    """Return the analysis of a script, and the files that running it changed."""
    workstation.write({f"scratch/{name}": "old\n" for name in FILES})
    folder = workstation.repo / "scratch"
    analysis = workstation.analyse(f"cd scratch; {script}")
    subprocess.run(["zsh", "-fc", script], cwd=folder, env=workstation.env, check=False)
    files = [folder / name for name in FILES]
    return analysis, [
        str(file) for file in files if not file.exists() or file.read_text() != "old\n"
    ]


def names(analysis, file):
    return any(
        within(file, effect.path) and is_selected(file, effect.path, effect.names)
        for effect in analysis.file_effects
        if effect.changes_path
    )


@pytest.mark.parametrize("script", SCRIPTS.strip().splitlines())
def test_each_file_that_zsh_changes_is_named(workstation, script):
    analysis, changed = changed_by_zsh(workstation, script)
    assert changed
    assert [file for file in changed if not names(analysis, file)] == []


@pytest.mark.parametrize("script", UNKNOWN_SCRIPTS.strip().splitlines())
def test_what_cannot_be_followed_as_zsh_is_not_approved(workstation, script):
    _, changed = changed_by_zsh(workstation, script)
    assert changed
    workstation.write({f"scratch/{name}": "old\n" for name in FILES})
    assert not workstation.assess(f"cd scratch; {script}").approved
