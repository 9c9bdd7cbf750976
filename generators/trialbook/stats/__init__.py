"""Statistics as pure functions: numbers in, numbers out. They know no file, record or page."""
