"""Files that hold a state: the checkpoint of a run, and the bed that it leaves. See docs/checkpoints.md."""
