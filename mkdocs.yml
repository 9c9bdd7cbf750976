site_name: Trialbook
site_description: A research notebook that cannot misreport, and Playout, the game engine that fills it.
use_directory_urls: false

theme:
  name: material

plugins:
  - trialbook

validation:
  anchors: warn

nav:
  - Home: index.md
  - Records: records/index.md
  - Glossary: glossary.md
  - Manual:
      - manual/site.md
      - manual/writing.md
      - manual/reference.md
