"""Drop7: seeded games, the search, and policies.

from playout import drop7

results = drop7.play_games("fair-d2s7", seeds=range(100))
print(results.score.mean())
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playout.drop7.games import Games
    from playout.drop7.leaves import FairLeaf, Leaf, fair_terms
    from playout.drop7.matches import play
    from playout.drop7.nnue import NnueLeaf
    from playout.drop7.policies import Policy, Results, play_games
    from playout.drop7.positions import Positions
    from playout.drop7.search import Analysis, Cut, Search
else:

    def __getattr__(name: str) -> object:
        """Imports a name on first use, so that commands in this package can show their help without numba."""
        if name in __all__:
            for module in ("games", "search", "leaves", "policies", "nnue", "matches"):
                if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Analysis",
    "Cut",
    "FairLeaf",
    "Games",
    "Leaf",
    "NnueLeaf",
    "Policy",
    "Positions",
    "Results",
    "Search",
    "fair_terms",
    "play",
    "play_games",
]
