import subprocess

from tests.support.cli import gatepost


def test_bash_completes_commands():
    script = gatepost("completion", "bash").stdout
    asking = 'COMP_WORDS=(gatepost goal ver) COMP_CWORD=2; _gatepost_completion gatepost; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", f"{script}\n{asking}"], text=True) == "verdict\n"
