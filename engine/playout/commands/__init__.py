"""The subcommands. They import the engine only once they run, so that `--help` is quick."""
