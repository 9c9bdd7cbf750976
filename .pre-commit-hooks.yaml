- id: trialbook-check
  name: trialbook check
  description: Refuse a commit in which a record contradicts another, or its evidence.
  entry: trialbook check
  language: python
  pass_filenames: false
  always_run: true
