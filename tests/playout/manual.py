"""Reading the manual's examples, and following them."""

import re
import shlex

import click

from playout.cli import main
from tests.conftest import REPOSITORY
from tests.playout.support import playout
from trialbook.cli import main as trialbook


def page(name):
    return (REPOSITORY / "docs/manual" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page(name), re.MULTILINE | re.DOTALL)


def save_files(name, folder):
    for path, text in re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```$', page(name), re.MULTILINE | re.DOTALL):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def follow(script):
    """Runs lines of `playout` in this process, which saves a start for each, and gives their output."""
    commands = [shlex.split(line) for line in script.splitlines()]
    assert {words[0] for words in commands} == {"playout"}
    return "".join(playout(*words[1:]) for words in commands)


def parse(line, **programs):
    """For a command that takes too long to run: its own parser accepts it."""
    name, *words = shlex.split(line)
    command = {"playout": main, "trialbook": trialbook, **programs}[name]
    while isinstance(command, click.Group):
        name, command, words = command.resolve_command(click.Context(command), words)
    return command.make_context(name, words)
