"""NEAT for any game: `network` is what it evolves, and `learner` evolves it."""
