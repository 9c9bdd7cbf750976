"""The eight kinds of record: their schemas, and loading and writing them."""
