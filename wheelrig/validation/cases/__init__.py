"""One module for each case, with a `TITLE` and `judge(runs) -> Outcome`."""
