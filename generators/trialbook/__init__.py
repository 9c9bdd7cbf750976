"""A research notebook that cannot misreport."""
