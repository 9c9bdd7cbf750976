"""Removing what must not reach a record: local paths, user and host names, and secrets."""

import getpass
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

SECRET = "[secret]"

_SECRET_NAME = re.compile(
    r"(?:token|secret|password|passwd|passphrase|credentials?|apikey|authorization|cookie|webhook"
    r"|(?<![a-z])(?:key|pass|pwd|auth|sig|signature|dsn)|(?-i:Key|Pass|Auth))(?:[_-](?:id|url|base|\d+))?$",
    re.IGNORECASE,
)
_PRIVATE_NAMES = {"user": "[user]", "username": "[user]", "host": "[host]", "hostname": "[host]"}
_VALUE = r"""(?P<value>"[^"]*"|'[^']*'|(?:Bearer |Basic )?[^\s"'&;]+)"""
_NAMED_VALUES = (
    re.compile(rf"""(?<![\w.-])(?P<name>[\w.-]+)["']?(?:\s?=\s?|:\s?)(?={_VALUE})"""),
    re.compile(rf"(?<![\w-])(?P<name>--?[\w.-]+)\s+(?!--)(?={_VALUE})"),
)
_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])(?:(?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza)[\w-]{16,}|eyJ[\w-]+\.[\w-]+\.[\w-]+)"
    r"|(?<=Bearer )[^\s\"']+"
)
_URL = re.compile(r"""(?<![\w+])(?!file:)([a-z][a-z0-9+]*://)([^\s"'/]*@|[^\s"'/:]*:[^\s"'@]*@)?[^\s/"'?]+""", re.I)
_ACCOUNT_AT_HOST = re.compile(r"(?<![\w.-])[\w.-]+@[A-Za-z][\w.-]*")
_ADDRESS = re.compile(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?![\w.])")
_ABSOLUTE_PATH = re.compile(
    r"""(?:^|(?<=[\s=,"'(\[>])|(?<=:)(?!//)|(?<=://)|(?<=^-\w))"""
    r"""(?:~[\w.-]*(?=[/\\])|[A-Za-z]:(?=\\|/[^/])|(?=/[^\s/]+/)|(?=\\\\\w))(?P<path>[/\\][^\s"',;:()\]]*)"""
)
_WHOLE_PATH = re.compile(r"(?P<flag>[\w.-]+=)?(?P<path>(?:/|[A-Za-z]:[/\\])[^\n\"';=:]*)")
# These name nobody, and hiding them would mangle ordinary words.
_GENERIC = {"root", "user", "admin", "ubuntu", "debian", "runner", "test", "data", "python", "localhost", "main"}
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
_SHORTEST_NAME = 3
_SHORTEST_SECRET = 6


class Redactor:
    def __init__(self, root: Path) -> None:
        self._root = root
        secrets = {
            value
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and name != "PWD" and len(value) >= _SHORTEST_SECRET
        }
        self._secrets = sorted(secrets, key=len, reverse=True)
        host = socket.gethostname()
        names = {host: "[host]", host.partition(".")[0]: "[host]", Path.home().name: "[user]"}
        with suppress(OSError, KeyError):  # a container's user may have no name
            names[getpass.getuser()] = "[user]"
        self._names = [
            (re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE), mask)
            for name, mask in sorted(names.items(), key=lambda item: -len(item[0]))
            if len(name) >= _SHORTEST_NAME and name.lower() not in _GENERIC
        ]

    def command(self, words: list[str]) -> list[str]:
        flags = ["", *(word if re.fullmatch(r"--?[\w.-]+", word) else "" for word in words)]
        return [self._word(flag, word) for flag, word in zip(flags, words, strict=False)]

    def _word(self, flag: str, word: str) -> str:
        if flag and not word.startswith("--") and (mask := _mask_for(flag)):
            return mask
        setting = re.match(r"([\w.-]+)=", word)
        # The value runs to the word's end, spaces and all, unless the word is a shell's script.
        if setting and flag != "-c" and (mask := _mask_for(setting[1])):
            return self.text(setting[0]) + mask
        return self.text(word)

    def value(self, name: str, value: str) -> str:
        """The value of a parameter."""
        return _mask_for(name) or self.text(value)

    def text(self, text: str) -> str:
        text = self._without_secrets(text)
        text = _URL.sub(lambda url: f"{url[1]}{SECRET + '@' if url[2] else ''}[host]", text)
        text = _ADDRESS.sub("[host]", _ACCOUNT_AT_HOST.sub("[user]@[host]", text))
        return self._without_names(self._without_paths(text))

    def file_name(self, path: str) -> str:
        """A relative path. TensorBoard, for one, puts the host's name in its files' names."""
        suffix = next(filter(path.endswith, _TABLE_SUFFIXES), "")  # it says how the file is read
        parts = path.removesuffix(suffix).split("/")
        return self._without_names("/".join(map(self._without_secrets, parts))) + suffix

    def _without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, SECRET)
        for pattern in _NAMED_VALUES:
            for match in reversed(list(pattern.finditer(text))):
                if mask := _mask_for(match["name"]):
                    text = text[: match.end()] + re.sub(_VALUE, mask, text[match.end() :], count=1)
        # A name that is not UTF-8 has no place in JSON.
        return _KNOWN_TOKEN.sub(SECRET, text).encode(errors="replace").decode()

    def _without_paths(self, text: str) -> str:
        root = re.escape(str(self._root))
        text = re.sub(
            rf"(?<![\w.]){root}(?:(?P<inside>[/\\])|(?![\w.-]))", lambda at: "" if at["inside"] else ".", text
        )
        if Path.home().name:  # in a container, home may be /
            text = re.sub(rf"(?<![\w.]){re.escape(str(Path.home()))}(?![\w.-])", "~", text)
        whole = _WHOLE_PATH.fullmatch(text)
        if whole and Path(whole["path"]).parent.is_dir() and len(Path(whole["path"]).parts) > 2:  # it may hold spaces
            return f"{whole['flag'] or ''}{_last_part(whole)}"
        return _ABSOLUTE_PATH.sub(_last_part, text)

    def _without_names(self, text: str) -> str:
        for pattern, mask in self._names:
            text = pattern.sub(mask, text)
        return text


def _mask_for(name: str) -> str | None:
    if _SECRET_NAME.search(name):
        return SECRET
    return _PRIVATE_NAMES.get(re.split(r"[_.-]", name)[-1].lower())


def _last_part(match: re.Match[str]) -> str:
    *parents, name = re.split(r"[/\\]", match["path"].rstrip("/\\"))
    if parents == ["", "dev"]:
        return match["path"]
    return "~" if parents[1:] in (["home"], ["Users"]) else f"[path]/{name}"
