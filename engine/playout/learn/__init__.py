"""Optimisers, and the one loop that trains them all. Nothing here knows a game."""
