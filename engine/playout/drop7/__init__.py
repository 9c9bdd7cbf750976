"""Drop7: seeded games, the search, and policies."""
