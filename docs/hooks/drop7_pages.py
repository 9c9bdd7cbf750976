"""An MkDocs hook for this notebook's Drop7 pages: the recorded games that the board replays, and the leaderboard."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path, PurePosixPath
from statistics import mode
from typing import Any

from trialbook.cache import cached
from trialbook.evidence.verdict import row_artifacts
from trialbook.files import read_json, sha256_of
from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record

LEADERBOARD = "<!-- drop7: leaderboard -->"


@dataclass
class Match:
    """Arms that played the same Drop7 seeds, as `playout drop7 play` left them."""

    result: Record
    run: Record
    rows: Path
    analysis_file: str
    analysis: Json
    hardware: str


matches: list[Match] = []
sizes: dict[str, int] = {}  # of every file that a run recorded, by its hash


def on_pre_build(config: Any) -> None:
    site = config.plugins["trialbook"].site
    if site is None:  # `mkdocs serve` is showing an error
        return
    notebook, report = site.catalogue.notebook, site.catalogue.audit
    standings = {result: report.standing(result.id) for result in notebook.of_kind("result")}
    counting = [result for result, its in standings.items() if (its.status, its.validity) == ("current", "valid")]
    matches[:] = [match for result in counting for match in matches_of(notebook, result)]
    artifacts = (artifact for run in notebook.of_kind("run") for artifact in run.data.get("artifacts", []))
    sizes.update({artifact["sha256"]: artifact["bytes"] for artifact in artifacts if "bytes" in artifact})


def matches_of(notebook: Notebook, result: Record) -> Iterator[Match]:
    for run in map(notebook.find, result.data["runs"]):
        folder = notebook.artifact_folder(run.id)
        for artifact in row_artifacts(run):
            name = str(PurePosixPath(artifact["path"]).with_name("analysis.json"))
            analysis = read_json(folder / name) if (folder / name).is_file() else {}
            played = (analysis.get("format"), analysis.get("game")) == ("playout-games-v1", "drop7")
            if played and analysis["rowsSha256"] == artifact["sha256"] and analysis["rulesVersion"] == 1:
                yield Match(result, run, folder / artifact["path"], name, analysis, hardware_of(notebook, run))


def hardware_of(notebook: Notebook, run: Record) -> str:
    """Not the profile's id: two clones that run at once give one machine two records."""
    profile = notebook.find(run.data["machine"]).data if "machine" in run.data else {}
    return f"{profile.get('cpu')} {profile.get('memoryBytes')}"


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace(LEADERBOARD, leaderboard()) if LEADERBOARD in markdown else markdown


def leaderboard() -> str:
    """Each policy once, by its result with the most games: never by its best score."""
    entries: dict[str, tuple[Json, Json, Match]] = {}
    for match in matches:
        summaries = {arm["arm"]: arm for arm in match.result.data["arms"] if arm["metric"] == "score"}
        for policy in match.analysis["config"]["policies"]:
            identity = json.dumps(policy | {"arm": match.analysis["config"]["maxMoves"]}, sort_keys=True)
            summary = summaries.get(policy["arm"])
            if summary and (identity not in entries or summary["n"] > entries[identity][0]["n"]):
                entries[identity] = summary, policy, match
    ranked = sorted(entries.values(), key=lambda entry: -entry[0]["mean"])
    usual = mode(match.hardware for _, _, match in ranked)
    head = "| Policy | Mean score | Bounds | Games | CPU ms a move | Weights |\n|---|--:|--:|--:|--:|--:|\n"
    return head + "".join(row(policy, match, usual) for _, policy, match in ranked)


def row(policy: Json, match: Match, usual_hardware: str) -> str:
    """Numbers are references, so the build checks them and links each to its source."""
    arm = json.dumps(policy["arm"])
    mean, lower, upper, games = (
        f"{{{{ value {match.result.id} arm.{arm}.score.{key} as ,.0f }}}}" for key in ("mean", "tLower", "tUpper", "n")
    )
    time = f"{{{{ value {match.run.id}/{match.analysis_file} timing.arms.{arm}.cpuMsPerDecision as .3g }}}}"
    if match.hardware != usual_hardware:
        time += f"<br><small>[another machine](record:{match.run.id})</small>"
    replay = f"index.html?seed={match.analysis['config']['firstSeed']}&arm={policy['arm']}"
    name = f'<a href="{replay}" title="Replay its first game">{policy["arm"]}</a>'
    name += f"<br><small>{escape(match.result.title.removeprefix('Result: '))}</small>"
    return f"| {name} | {mean} | {lower} to {upper} | {games} | {time} | {weights_size(policy)} |\n"


def weights_size(policy: Json) -> str:
    if "weightsSha256" not in policy:
        return "under 1 KB" if "weights" in policy or policy["policy"] == "search" else "none"
    size = policy.get("weightsBytes") or sizes.get(policy["weightsSha256"])
    return "unknown" if size is None else f"{size / 1e6:.1f} MB" if size >= 1e5 else f"{size / 1e3:.1f} KB"


def game_scripts() -> dict[str, str]:
    """A script for each 256 seeds, since a page opened from disk cannot fetch."""
    shards: defaultdict[str, defaultdict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for match in matches:
        for game in map(json.loads, match.rows.read_bytes().splitlines()):
            entry = {key: game[key] for key in ("arm", "score", "columns")}
            shards[game["seed"][:-2]][game["seed"]].append(entry | {"run": match.run.id})
    return {name: f"Drop7.receive({json.dumps(games, separators=(',', ':'))});\n" for name, games in shards.items()}


def on_post_build(config: Any) -> None:
    sources = [[match.run.id, match.analysis["rowsSha256"]] for match in matches]
    scripts = cached("drop7-games", [sha256_of(Path(__file__)), sources], game_scripts)
    folder = Path(config.site_dir, "play", "games")
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in scripts.items():
        (folder / f"{name}.js").write_text(script)
    index = {
        "shards": sorted(scripts),
        "records": sorted({record.id for match in matches for record in (match.run, match.result)}),
        "arms": sorted({arm for match in matches for arm in match.analysis["arms"]}),
    }
    (folder / "index.js").write_text(f"window.drop7Recorded = {json.dumps(index)};\n")
