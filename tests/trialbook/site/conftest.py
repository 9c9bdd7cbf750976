from tests.trialbook.site.showcase import shown, upstream_site  # noqa: F401
