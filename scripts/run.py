#!/usr/bin/env python3
"""The same as `wheelrig run`, from a checkout: python scripts/run.py configs/crm.yaml"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from wheelrig.cli import main

    sys.argv.insert(1, "run")
    main()
