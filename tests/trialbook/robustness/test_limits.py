"""Past a limit, the refusal comes under a cap on memory and processor time, and names the file."""

import json
import resource
import subprocess
import sys

import pytest

from trialbook.files import MAX_JSON_BYTES
from trialbook.tables import MAX_COLUMNS, MAX_LINE, MAX_TABLE_BYTES

COMPARE = ("trialbook", "compare", "--candidate", "new", "--comparator", "old")
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


# A file's name, its text or its size, and what the message must say.
PAST = {
    "a large record": ("records/theories/big.json", MAX_JSON_BYTES + 1, "limit of 64 MB"),
    "a deep record": ("records/theories/deep.json", lambda: "[" * 10**6, "limit of 64 levels"),
    "a deep spec": ("records/figures/deep.json", lambda: '{"a":' * 99 + "1" + "}" * 99, "limit of 64 levels"),
    "large rows": ("rows.csv", MAX_TABLE_BYTES + 1, "limit of 1 GB"),
    "one endless line": ("rows.jsonl", 20 * MAX_LINE, "a line is longer"),
    "a deep row": ("rows.jsonl", lambda: '{"a":' * 500 + "1" + "}" * 500, "limit of 64 levels"),
    "a key for each row": ("rows.jsonl", lambda: lines({f"k{n}": 1} for n in range(20_000)), "10,000 columns"),
    "many columns": ("rows.csv", lambda: "a," * (100 * MAX_COLUMNS), "10,000 columns"),
    "many blank cells": ("rows.csv", lambda: ",".join(f"c{n}" for n in range(9000)) + "\n1,2" * 10**6, "cells"),
    "front matter that doubles itself": ("docs/log/2027-01-01.md", lambda: f"---\n{LAUGHS}title: *a59\n---\n", "text"),
}


@pytest.mark.parametrize("case", PAST)
def test_a_file_past_a_limit_is_refused(lab, monkeypatch, case):
    name, content, message = PAST[case]
    path = lab.root / name
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content())
    command = {"records": ("trialbook", "check"), "docs": ("mkdocs", "build")}.get(name.split("/")[0], (*COMPARE, name))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=lab.root, capture_output=True, text=True, preexec_fn=cap
    )
    output = done.stdout + done.stderr
    assert done.returncode == 1 and "Traceback" not in output, output
    assert path.name in output
    assert message in output
