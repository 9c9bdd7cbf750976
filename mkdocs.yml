site_name: Trialbook
site_description: A research notebook that cannot misreport, and Playout, the game engine that fills it.
use_directory_urls: false

theme:
  name: material

plugins:
  - trialbook

hooks:
  - docs/hooks/drop7_pages.py

extra_javascript:
  - play/games/index.js
  - play/links.js

exclude_docs: /hooks/

validation:
  anchors: warn

nav:
  - Home: index.md
  - Records: records/index.md
  - Approaches: approaches/index.md
  - Log: log/index.md
  - Glossary: glossary.md
  - Play:
      - play/index.md
      - Leaderboard: play/leaderboard.md
  - Manual:
      - Keeping a notebook:
          - manual/installing.md
          - manual/tutorial.md
          - manual/records.md
          - manual/running.md
          - manual/scripts.md
          - manual/cluster.md
          - manual/importing.md
          - manual/team.md
          - manual/reviewing.md
          - manual/python.md
          - manual/alternatives.md
      - Evidence:
          - manual/checks.md
          - manual/statistics.md
          - manual/reference.md
          - manual/formats.md
          - manual/limits.md
      - Pages and figures:
          - manual/site.md
          - manual/writing.md
          - manual/quoting.md
          - manual/figures.md
          - manual/gallery.md
          - manual/publishing.md
      - Playout:
          - manual/engine.md
          - manual/engine-api.md
          - manual/training.md
          - manual/distributed.md
          - manual/linear.md
          - manual/champion.md
          - manual/snake.md
          - manual/extending.md
      - The project:
          - manual/architecture.md
          - manual/performance.md
