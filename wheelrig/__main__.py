"""`python -m wheelrig`, the same as `wheelrig`."""

from wheelrig.cli import main

if __name__ == "__main__":
    main()
