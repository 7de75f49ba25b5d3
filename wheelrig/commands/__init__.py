"""One module for each command, with a `register(app)`.

Each imports what it needs inside its function, so that `--help` is instant.
"""
