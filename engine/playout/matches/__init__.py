"""Playing several policies on the same seeds, and keeping the results. Knows no game."""
