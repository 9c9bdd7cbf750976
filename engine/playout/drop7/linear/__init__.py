"""Linear players: six features of a drop, learned by Q-learning or tuned by the cross-entropy method."""
