import importlib.metadata


def named(distribution):
    """A library's name and version, for the table that ends a conformance run."""
    return f"{distribution} {importlib.metadata.version(distribution)}"
