"""The parts of `wheelrig.runner`: the loop, what stops it, and the memory that it needs."""
