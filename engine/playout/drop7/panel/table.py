"""The panel's one file: a CSV table with a row for each legal column of each root, on the canonical board."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from playout.drop7.bitboard import SIZE
from playout.drop7.panel.siblings import NAMES
from playout.drop7.positions import Positions
from playout.drop7.roots import Roots
from trialbook.errors import UserError
from trialbook.tables import column, numbers, read_table

FORMAT = "playout-panel-v1"
PANEL = "panel.csv"

_COUNTS = ("game", "move", "moves_to_go", "disc", "moves_left", "column")


@dataclass(frozen=True)
class Panel:
    """Arrays with an entry for each root, in the order of play."""

    games: np.ndarray  # from 0
    seeds: np.ndarray  # as text
    cells: np.ndarray  # (n, 7, 7)
    discs: np.ndarray
    moves_left: np.ndarray
    values: np.ndarray  # (n, depths, 7), from depth 1 on; -inf for a full column
    work: np.ndarray  # (n, depths)
    features: np.ndarray  # (n, 7, 32); 0 for a full column

    def __len__(self) -> int:
        return len(self.games)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def depth(self) -> int:
        return self.values.shape[1]

    @property
    def exact(self) -> np.ndarray:
        return self.values[:, -1]

    @property
    def legal(self) -> np.ndarray:
        return self.exact > -np.inf

    def split(self, fit_games: int | None) -> tuple[Self, Self]:
        """The roots of the first games, by default two thirds of them, and the roots that are held out."""
        games = int(self.games.max()) + 1
        count = 2 * games // 3 if fit_games is None else fit_games
        if count >= games:
            raise UserError(f"the panel has {games:,} games, so fitting {count:,} leaves none to hold out")
        return self[self.games < count], self[self.games >= count]

    def of_roots(self, function: Callable[[Positions], np.ndarray]) -> np.ndarray:
        """A function's answer for each root."""
        return Roots(self.cells, self.discs, self.moves_left).map(function)


def read_panel(path: Path) -> Panel:
    """From the file, or from the folder that holds it."""
    file = path / PANEL if path.is_dir() else path
    table = read_table(file)
    if set(column(table, "format")) != {FORMAT}:
        raise UserError(f"{file}: not a panel, whose rows all have the format {FORMAT}.")
    depths = range(1, max(1, table.columns.str.fullmatch(r"value_d\d+", case=False).sum()) + 1)
    values, work = [f"value_d{depth}" for depth in depths], [f"work_d{depth}" for depth in depths]
    rows = pd.DataFrame(
        {name: column(table, name) for name in ("seed", "board")}
        | {name: _numbers(table, name, whole=True) for name in (*_COUNTS, *work)}
        | {name: _numbers(table, name, whole=False) for name in (*values, *NAMES)}
    )
    try:
        return _arrays(rows, values, work)
    except UserError as error:
        raise UserError(f"{file}: {error.message}") from error


def _numbers(table: pd.DataFrame, name: str, whole: bool) -> np.ndarray:
    cells = column(table, name)
    found = numbers(cells)
    wrong = np.flatnonzero(np.isnan(found) | whole & ((found % 1 != 0) | (abs(found) > 2**53)))
    if len(wrong):
        raise UserError(
            f"{table.attrs['file']}: row {wrong[0] + 1:,} is cut short or changed: its {name} is "
            f"{cells.iloc[wrong[0]]!r}, which is not a {'whole' if whole else 'finite'} number."
        )
    return found.astype(np.int64) if whole else found


def _arrays(rows: pd.DataFrame, values: list[str], work: list[str]) -> Panel:
    if not rows["column"].isin(range(SIZE)).all() or rows.duplicated(["game", "move", "column"]).any():
        raise UserError("a column is not from 0 to 6, or comes twice at one root")
    roots = rows.drop_duplicates(["game", "move"]).sort_values(["game", "move"])
    seeds = roots.drop_duplicates(["game", "seed"])["seed"]
    one_each = seeds.nunique() == len(seeds) == roots["game"].nunique()
    if not (one_each and seeds.astype(str).str.fullmatch("0x[0-9a-f]{8}").all()):
        raise UserError("each game needs one seed of its own, as 0x and eight digits")
    partial = roots["game"][roots["move"] + roots["moves_to_go"] != roots.groupby("game")["move"].transform("size")]
    if len(partial):
        raise UserError(f"game {partial.iloc[0]} lacks some of its moves, so the file is cut short or filtered")
    root, played = rows.groupby(["game", "move"]).ngroup().to_numpy(), rows["column"].to_numpy()
    panel = Panel(
        roots["game"].to_numpy(),
        roots["seed"].to_numpy(),
        Positions.parse(roots["board"], 1, 1).cells,
        roots["disc"].to_numpy(),
        roots["moves_left"].to_numpy(),
        np.full((len(roots), len(values), SIZE), -np.inf),
        roots[work].to_numpy(),
        np.zeros((len(roots), SIZE, len(NAMES))),
    )
    panel.values[root, :, played], panel.features[root, played] = rows[values], rows[list(NAMES)]
    if (panel.legal != panel.of_roots(lambda positions: positions.legal)).any():
        raise UserError("a root does not have one row for each legal column")
    return panel
