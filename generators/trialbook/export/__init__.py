"""A part of a notebook, packed so that a reviewer can read it and check it."""
