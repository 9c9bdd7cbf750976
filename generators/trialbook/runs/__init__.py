"""Running any command for an experiment, and recording what happened."""
