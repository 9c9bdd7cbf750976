"""The searches that the network plays in, and their names."""

import re
from pathlib import Path

from playout.drop7.champion.network import Network
from playout.drop7.search import Search
from trialbook.errors import UserError


def named_search(name: str | None, weights: str | None) -> Search:
    found = re.fullmatch(r"d(\d{1,9})s(\d{1,9})", name or "")
    if not (found and weights):
        raise UserError("the champion needs a search and weights, such as champion-d2s7=WEIGHTS")
    return Search(int(found[1]), int(found[2]), Network.read(Path(weights).expanduser()), every_disc=True, game_over=0)
