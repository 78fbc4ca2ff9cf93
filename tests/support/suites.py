"""One small project for each test runner, and one change to it that gives each of the four facts.

The change breaks `double` and rewrites its test, deletes one test, skips one, renames one, mends
`half` with a test that proves it, and adds a test that would have passed before.
"""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

RUNNERS = Path(__file__).parents[2] / ".tools/runners"
GO_CACHE = RUNNERS / "go-cache"  # shared, since an empty one has to build the standard library

# Each test as its name, a call, and what the call is expected to give.
BASE_TESTS = [
    ("rewritten", "twice(2)", 4),
    ("deleted", "half(0)", 0),
    ("skipped", "twice(0)", 0),
    ("oldname", "half(1)", 0),
]
CHANGED_TESTS = [
    ("rewritten", "twice(2)", 6),
    ("skipped", "twice(0)", 0),
    ("newname", "half(1)", 0),
    ("proving", "half(8)", 4),
    ("idle", "half(2 - 2)", 0),
]


@dataclass(frozen=True)
class Suite:
    check: str
    code_file: str
    code: str  # with {factor} and {divisor}
    test_file: str
    opening: str
    test: str  # with {name}, {call}, {expected} and {skip}
    skip: str
    other_files: dict[str, str]
    closing: str = ""

    def files(self, tests, factor=2, divisor=4, skipped=""):
        cases = "".join(
            self.test.format(
                name=name, call=call, expected=expected, skip=self.skip if name == skipped else ""
            )
            for name, call, expected in tests
        )
        files = {
            **self.other_files,
            self.code_file: self.code.format(factor=factor, divisor=divisor),
        }
        files[self.test_file] = files.get(self.test_file, "") + self.opening + cases + self.closing
        return files

    @property
    def base(self):
        return self.files(BASE_TESTS)

    @property
    def changed(self):
        return self.files(CHANGED_TESTS, factor=3, divisor=2, skipped="skipped")

    @property
    def broken(self):
        return self.files(BASE_TESTS, factor=3)


def use_installed_runners():
    folders = [RUNNERS / name / "bin" for name in ("go", "cargo", "ctest")]
    folders.append(RUNNERS / "node_modules/.bin")
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])


_PYTHON = "def twice(n):\n    return n * {factor}\n\n\ndef half(n):\n    return n // {divisor}\n"
_JAVASCRIPT = (
    "exports.twice = (n) => n * {factor};\nexports.half = (n) => Math.floor(n / {divisor});\n"
)


def _javascript(script, opening="", test_file="test/calc.test.js"):
    imports = "const assert = require('assert');\nconst { twice, half } = require('../calc.js');\n"
    if test_file.endswith(".mjs"):
        imports = "import assert from 'assert';\nimport { twice, half } from '../calc.js';\n"
    return Suite(
        "npm test",
        "calc.js",
        _JAVASCRIPT,
        test_file,
        f"{opening}{imports}describe('calc', () => {{\n",
        "  it{skip}('{name} (a+b)', () => {{\n    assert.equal({call}, {expected});\n  }});\n",
        ".skip",
        {"package.json": f'{{"scripts": {{"test": "{script}"}}}}', ".gitignore": "node_modules\n"},
        "});\n",
    )


SUITES = {
    "pytest": Suite(
        f"{sys.executable} -m pytest -q -p no:hypothesispytest",
        "calc.py",
        _PYTHON,
        "tests/test_calc.py",
        "import pytest\nfrom calc import half, twice\n",
        "\n{skip}def test_{name}():\n    assert {call} == {expected}\n",
        "@pytest.mark.skip\n",
        {},
    ),
    "unittest": Suite(
        "python -m unittest discover -s tests",
        "calc.py",
        _PYTHON,
        "tests/test_calc.py",
        "import unittest\nfrom calc import half, twice\n\nclass Calc(unittest.TestCase):\n",
        "{skip}    def test_{name}(self):\n        self.assertEqual({call}, {expected})\n",
        "    @unittest.skip('later')\n",
        {},
    ),
    "node": _javascript("node --test", "const { describe, it } = require('node:test');\n"),
    "vitest": _javascript("vitest run --globals", test_file="test/calc.test.mjs"),
    "jest": _javascript("NODE_OPTIONS=--no-warnings jest"),
    "mocha": _javascript("mocha"),
    "go": Suite(
        f"GOCACHE={shlex.quote(str(GO_CACHE))} go test -vet=off ./...",
        "calc/calc.go",
        "package calc\n\nfunc twice(n int) int {{ return n * {factor} }}\n"
        "func half(n int) int {{ return n / {divisor} }}\n",
        "calc/calc_test.go",
        'package calc\n\nimport "testing"\n',
        "\nfunc Test_{name}(t *testing.T) {{\n{skip}\tif {call} != {expected} {{\n"
        '\t\tt.Fatal("got", {call})\n\t}}\n}}\n',
        "\tt.Skip()\n",
        {"go.mod": "module example.test/calc\n\ngo 1.20\n"},
    ),
    "cargo": Suite(
        "cargo test -q --offline",
        "src/lib.rs",
        "pub fn twice(n: i32) -> i32 {{ n * {factor} }}\n"
        "pub fn half(n: i32) -> i32 {{ n / {divisor} }}\n",
        "src/lib.rs",
        "#[cfg(test)]\nmod tests {\n    use super::*;\n",
        "    #[test]\n{skip}    fn {name}() {{\n        assert_eq!({call}, {expected});\n    }}\n",
        "    #[ignore]\n",
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'},
        "}\n",
    ),
    "ctest": Suite(
        "cmake -B build >/dev/null && ctest --test-dir build",
        "calc.sh",
        "twice() {{ echo $(($1 * {factor})); }}\nhalf() {{ echo $((($1) / {divisor})); }}\n"
        'got=$(${{1%%(*}} "(${{1#*(}}")\necho got $got\n[ $got = $2 ]\n',
        "tests/CMakeLists.txt",
        "macro(calc name call expected)\n"
        "  add_test(NAME ${name} COMMAND sh ${CMAKE_SOURCE_DIR}/calc.sh ${call} ${expected})\n"
        '  set_tests_properties(${name} PROPERTIES DISABLED "${ARGN}")\nendmacro()\n',
        'calc( "{name}" "{call}" {expected} {skip})\n',
        "TRUE",
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(calc NONE)\n"
            "enable_testing()\nadd_subdirectory(tests)\n"
        },
    ),
}
