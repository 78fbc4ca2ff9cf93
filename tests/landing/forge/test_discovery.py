import os

import pytest

from gatepost.config.landing import ForgeSettings
from gatepost.landing.forge.discovery import Address, address_of, find_forge


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://me:pw@git.example:8443/a/b/c.git", Address("https", "git.example:8443", "a/b/c")),
        ("short:b", Address("https", "git.example", "a/b")),
        ("git@work:a/b.git", Address("https", "github.com", "a/b")),
        ("/srv/a/b.git", None),
    ],
)
def test_a_remotes_address_is_read_after_the_aliases_of_git_and_ssh(repo, home, url, address):
    repo.write({".git/bin/ssh": "#!/bin/sh\necho hostname ssh.github.com"})
    os.environ["PATH"] = f"{repo.path}/.git/bin:{os.environ['PATH']}"
    repo.git("config", "url.https://git.example/a/.insteadOf", "short:")
    repo.git("remote", "add", "origin", url)
    assert address_of(repo.app().git, "origin") == address


def test_a_remote_on_this_disk_has_no_forge(repo):
    repo.add_remote()
    assert find_forge(repo.app().git, "origin", ForgeSettings()) is None
