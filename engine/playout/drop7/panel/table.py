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
from trialbook.errors import UserError

FORMAT = "playout-panel-v1"
PANEL = "panel.csv"

_OF_ROOTS = ("game", "seed", "move", "board", "disc", "moves_left")


@dataclass(frozen=True)
class Panel:
    """Arrays with an entry for each root, in the order of play."""

    games: np.ndarray  # from 0
    seeds: np.ndarray  # as text
    boards: np.ndarray  # as text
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
        """A function's answer for each root. It is asked once for each number of moves left."""
        groups = {left: np.flatnonzero(self.moves_left == left) for left in np.unique(self.moves_left).tolist()}
        answers = [function(Positions.parse(self.boards[at], self.discs[at], left)) for left, at in groups.items()]
        return np.concatenate(answers)[np.argsort(np.concatenate(list(groups.values())))]


def read_panel(path: Path) -> Panel:
    """From the file, or from the folder that holds it."""
    file = path / PANEL if path.is_dir() else path
    try:
        rows = pd.read_csv(file, dtype={"board": str})
        if set(rows["format"]) != {FORMAT}:
            raise ValueError(f"its rows do not all say {FORMAT}")
        return _arrays(rows)
    except OSError as error:
        raise UserError(f"{file}: cannot read: {error.strerror}. `playout drop7 panel` makes it.") from error
    except KeyError as error:
        raise UserError(f"{file}: not a panel as `playout drop7 panel` wrote it: it lacks {error.args[0]}") from error
    except (ValueError, TypeError) as error:
        raise UserError(f"{file}: not a panel as `playout drop7 panel` wrote it: {error}") from error


def _arrays(rows: pd.DataFrame) -> Panel:
    depths = range(1, max(1, rows.columns.str.fullmatch(r"value_d\d+").sum()) + 1)
    values, work = [f"value_d{depth}" for depth in depths], [f"work_d{depth}" for depth in depths]
    if rows[list(_OF_ROOTS)].isna().any(axis=None) or not np.isfinite(rows[[*values, *work, *NAMES]]).all(axis=None):
        raise ValueError("a row is cut short, or has a number that is not finite")
    if not rows["column"].isin(range(SIZE)).all() or rows.duplicated(["game", "move", "column"]).any():
        raise ValueError("a column is not from 0 to 6, or comes twice at one root")
    roots = rows.drop_duplicates(["game", "move"]).sort_values(["game", "move"])
    root, column = rows.groupby(["game", "move"]).ngroup().to_numpy(), rows["column"].to_numpy(int)
    panel = Panel(
        roots["game"].to_numpy(int),
        roots["seed"].to_numpy(),
        roots["board"].to_numpy(),
        roots["disc"].to_numpy(int),
        roots["moves_left"].to_numpy(int),
        np.full((len(roots), len(depths), SIZE), -np.inf),
        roots[work].to_numpy(int),
        np.zeros((len(roots), SIZE, len(NAMES))),
    )
    panel.values[root, :, column], panel.features[root, column] = rows[values], rows[list(NAMES)]
    if (panel.legal != panel.of_roots(lambda positions: positions.legal)).any():
        raise ValueError("a root does not have one row for each legal column")
    return panel
