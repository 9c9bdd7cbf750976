"""`panel`: the fair search plays whole games, and every root is saved with the values of all its columns."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from playout.drop7.bitboard import SIZE
from playout.drop7.games import Games
from playout.drop7.panel.siblings import NAMES, STRATA, sibling_features
from playout.drop7.panel.table import FORMAT, PANEL
from playout.drop7.search import Search
from playout.drop7.stages import seed_range, seed_span, write_analysis
from playout.learn.display import progress_bar
from playout.learn.folders import clear_partial_files, hold_settings, working_in
from playout.learn.journal import Row
from playout.learn.workers import Workers
from playout.matches.match import ROWS
from trialbook.files import atomic_file, sha256_of, write_bytes, write_text


def build_panel(out: Path, first_seed: int, games: int, depth: int, workers: Workers) -> Row:
    """Plays the games that `out` lacks, joins them in one table, and returns the `panel` section of the analysis."""
    seeds = seed_range(first_seed, games)
    files = [out / "games" / f"{seed:#010x}.csv" for seed in seeds]
    with working_in(out):
        hold_settings(out, "panel", {"first-seed": f"{first_seed:#010x}", "depth": depth})
        clear_partial_files(out / "games")
        unplayed = [game for game, file in enumerate(files) if not file.exists()]
        with (
            progress_bar("game", games - len(unplayed), games) as bar,
            closing(workers.finished(_label_game, ((depth, (game, seeds[game])) for game in unplayed))) as finished,
        ):
            for number, table in finished:
                write_bytes(files[unplayed[number]], table)
                bar.update()

        with atomic_file(out / PANEL) as joined:
            for file in files:
                header, _, rows = file.read_bytes().partition(b"\n")
                joined.write(rows if joined.tell() else header + b"\n" + rows)
        siblings = pd.read_csv(out / PANEL, usecols=["seed", "final_score", "moves_to_go"])
        played = siblings.drop_duplicates("seed").rename(columns={"final_score": "score", "moves_to_go": "moves"})
        played.insert(0, "arm", f"fair-d{depth}s{STRATA}")
        write_text(out / ROWS, played.to_json(orient="records", lines=True))
        found = {
            "depth": depth,
            "games": games,
            "roots": int(played["moves"].sum()),
            "siblings": len(siblings),
            "meanScore": float(played["score"].mean()),
            "sha256": sha256_of(out / PANEL),
        }
        write_analysis(out, panel=found, seedsRead=[seed_span(seeds)])
    return found


def _label_game(depth: int, task: tuple[int, int]) -> bytes:
    index, seed = task
    game, rows = Games([seed]), []
    while not game.over:
        root, mirrored = game.positions.canonical(), game.positions.mirrored[0]
        found = [Search(plies, STRATA).analyse(root) for plies in range(1, depth + 1)]
        features, chosen = sibling_features(root, depth)[0], int(found[-1].columns[0])
        position = {
            "move": int(game.moves[0]),
            "board": "/".join("".join(map(str, row)) for row in root.cells[0]),
            "disc": int(root.discs[0]),
            "moves_left": root.moves_left,
        }
        for column in np.flatnonzero(root.legal[0]).tolist():
            row = position | {"column": column, "played": column == chosen}
            row |= {f"value_d{plies}": each.values[0, column] for plies, each in enumerate(found, 1)}
            row |= {f"work_d{plies}": each.work[0] for plies, each in enumerate(found, 1)}
            rows.append(row | dict(zip(NAMES, features[column].tolist(), strict=True)))
        game.step(SIZE - 1 - chosen if mirrored else chosen)
    table = pd.DataFrame(rows)
    of_game = {"format": FORMAT, "game": index, "seed": f"{seed:#010x}", "final_score": game.scores[0]}
    table = pd.DataFrame(of_game | {"moves_to_go": game.moves[0] - table["move"]}).join(table)
    return table.to_csv(index=False, lineterminator="\n").encode()
