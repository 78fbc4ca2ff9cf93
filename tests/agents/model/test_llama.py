"""A real model under llama.cpp.

It is far too small for real work: this shows the plumbing, and nothing of quality.
"""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.request import urlopen

import pytest
from msgspec import Struct

from tests.support.cli import wait_for
from tests.support.live_hosts import loopback_only

pytestmark = pytest.mark.live

TOOLS = Path(__file__).parents[3] / ".tools/llama"
URL = "http://127.0.0.1:8080"  # in a network namespace of the test's own


@pytest.fixture
def llama(tmp_path):
    assert (TOOLS / "model.gguf").exists(), "Run scripts/live/llama."
    # One thread, since its threads spin while they wait for each other.
    argv = [
        TOOLS / "server/bin/llama-server",
        "--model",
        TOOLS / "model.gguf",
        "--alias",
        "smollm2",
        "--port",
        "8080",
    ]
    argv += [
        "--threads",
        "1",
        "--parallel",
        "1",
        "--ctx-size",
        "2048",
        "--temp",
        "0",
        "--n-predict",
        "60",
    ]
    with (
        loopback_only(),
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(argv, stdout=log, stderr=log) as server,
    ):

        def ready():
            assert server.poll() is None, (tmp_path / "log").read_text()
            with suppress(OSError), urlopen(f"{URL}/health"):
                return True

        try:
            wait_for(ready, 120)
            yield
        finally:
            server.kill()


class Capital(Struct, frozen=True, forbid_unknown_fields=True):
    city: Literal["Paris", "Rome", "Oslo"]


def test_a_real_model_gives_a_typed_answer(llama, ask):
    policy = f'[roles.default]\nmodel = "openai:small"\nbase_url = "{URL}/v1"'
    answer = ask(policy, Capital, instructions="Which city is the capital of France?", tools=False)
    assert answer.by == "model openai:small (smollm2)"
    assert answer.usage.tokens > 100
    assert isinstance(answer.value, Capital)
