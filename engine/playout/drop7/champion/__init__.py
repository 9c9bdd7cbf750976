"""The strongest player: a small network that judges boards, learned from its own games, inside a selective search."""
