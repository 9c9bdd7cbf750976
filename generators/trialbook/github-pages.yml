name: Publish the notebook

on:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

env:
  # What pip installs Trialbook from: git+https://ADDRESS@COMMIT, or the path of a wheel in this repository.
  TRIALBOOK_SOURCE: SOURCE_HERE

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/trialbook
          key: trialbook-${{ github.sha }}
          restore-keys: trialbook-
      - run: pip install "${TRIALBOOK_SOURCE:?Set this repository variable to where Trialbook is installed from}"
      - run: mkdocs build --strict
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
