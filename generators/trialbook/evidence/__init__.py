"""From the files that a run leaves to the numbers that a result states."""
