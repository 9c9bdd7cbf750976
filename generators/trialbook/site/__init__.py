"""The site: pages, search and assets. It knows nothing of MkDocs, which `trialbook.plugin` connects it to."""
