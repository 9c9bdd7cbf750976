"""The subcommands of `trialbook`. Each imports heavy libraries only when it runs."""
