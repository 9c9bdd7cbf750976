"""Rules that span records and evidence. `trialbook check` and the site build both call `audit`."""
