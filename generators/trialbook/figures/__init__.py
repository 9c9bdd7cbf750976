"""Figures and quoted numbers: spec -> snapshot -> chart, and references to them in prose and papers."""
