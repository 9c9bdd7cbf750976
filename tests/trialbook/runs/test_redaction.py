import shlex
from pathlib import Path

import pytest

from tests.trialbook.runs.helpers import last_run, records_text, script
from trialbook.runs.redaction import Redactor


@pytest.fixture(autouse=True)
def alice(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "gpu-box7.lab.example")
    monkeypatch.setattr("getpass.getuser", lambda: "alice")
    monkeypatch.setattr("pathlib.Path.home", lambda: Path("/home/alice"))
    monkeypatch.setenv("WANDB_API_KEY", "made-up-value-1")


@pytest.mark.parametrize(
    ("typed", "recorded"),
    [
        ("/home/alice/lab/src/a.py /home/alice/lab", "src/a.py ."),
        ("/home/alice/.venv/bin/python /home/alice ~/data/x.csv", "[path]/python ~ [path]/x.csv"),
        ("--data=/scratch/bob/x.csv /home/bob -I/opt/bob/include", "--data=[path]/x.csv ~ -I[path]/include"),
        (r"'C:\Users\bob\x.csv' file:///home/bob/x.csv", "[path]/x.csv file://[path]/x.csv"),
        ("PATH=/home/bob/bin:/opt/bob/sbin", "PATH=[path]/bin:[path]/sbin"),
        (
            "--token abc --api-key=abc --password 'a b' --apiKey x",
            "--token [secret] --api-key=[secret] --password [secret] --apiKey [secret]",
        ),
        (
            "HF_TOKEN=abc db.password=abc AWS_ACCESS_KEY_ID=x",
            "HF_TOKEN=[secret] db.password=[secret] AWS_ACCESS_KEY_ID=[secret]",
        ),
        ("'--password=two words' 'TOKEN=a;b'", "--password=[secret] TOKEN=[secret]"),
        ("""'{"secret": "a b", "n": 1}'""", """'{"secret": [secret], "n": 1}'"""),
        (
            "sh -c 'A_TOKEN=abc go --secret \"a b\" >/dev/null'",
            "sh -c 'A_TOKEN=[secret] go --secret [secret] >/dev/null'",
        ),
        ("-H 'Authorization: Bearer abc'", "-H 'Authorization: [secret]'"),
        ("postgres://bob:p/w@db.example/x tcp://node7:8786", "postgres://[secret]@[host]/x tcp://[host]"),
        ("'https://example.org/a/b?sig=abc&n=1'", "'https://[host]/a/b?sig=[secret]&n=1'"),
        ("bob@node7:x 192.0.2.1 --host node7", "[user]@[host]:x [host] --host [host]"),
        ("made-up-value-1 alice_run on-gpu-box7", "[secret] [user]_run on-[host]"),
        (f"ghp_{'x' * 30}", "[secret]"),
    ],
)
def test_what_is_removed(typed, recorded):
    assert Redactor(Path("/home/alice/lab")).command(shlex.split(typed)) == shlex.split(recorded)


def test_ordinary_words_stay():
    typed = "python -m a.b --max-tokens 9 --tokenizer bpe --monkey 1 --author x {out}/a/b.csv"
    typed += " s/a/b/ 1/2 malice --no-auth --n 3 v1.2.3"
    assert Redactor(Path("/home/alice/lab")).command(typed.split()) == typed.split()


def test_nothing_private_reaches_any_record(lab):
    body = """
        finish()
        (out / "rows.csv").rename(out / "rows-alice.csv")
        for name in ("events.gpu-box7.1", "events.gpu-box7.lab.example.1", "made-up-value-1", os.fsdecode(b"\\xff")):
            (out / name).touch()
    """
    experiment, settings = lab.frozen(), ("--param", "token=hunter2", "--param", "data=/home/alice/x")
    lab("run", experiment, *settings, *script(lab, body), "--password", "hunter2", lab.root / "x", "made-up-value-1")
    lab.conclude(experiment)

    assert len({entry["path"] for entry in last_run(lab)["artifacts"]}) == 5
    for private in ("alice", "gpu-box7", "hunter2", "made-up-value-1", str(lab.root.parent)):
        assert private not in records_text(lab)
    assert lab.codes("error") == set()
