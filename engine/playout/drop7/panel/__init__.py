"""The sibling panel: exact values of every column at real positions, and the priors and leaves fitted to them."""
