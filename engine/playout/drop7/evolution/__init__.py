"""Distil a deep search into a neural leaf, evolve it on whole games, and screen the winner."""
