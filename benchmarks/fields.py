"""What field output costs: python benchmarks/fields.py SPEC [KEY=VALUE]...

The processor time of taking and writing 25 frames a simulated second, against that of stepping, on one thread.
"""

import sys
import tempfile
from pathlib import Path
from time import process_time

import wheelrig
from wheelrig.simulation import Simulation
from wheelrig.visual import FIELDS_FILE, watch

spec = wheelrig.load(sys.argv[1], ["output.fields.fps=25", *sys.argv[2:]])
simulation = Simulation([spec], arch="cpu", threads=1)
with tempfile.TemporaryDirectory() as folder:
    (watcher,) = watch([spec], simulation, [Path(folder)], show=False, resumed_at_s=None)
    stepping_s, started_s = 0.0, process_time()
    while not simulation.finished:
        before_s = process_time()
        simulation.advance()
        stepping_s += process_time() - before_s
        watcher.after_advance()
    watcher.close()
    fields_s = process_time() - started_s - stepping_s
    megabytes = Path(folder, FIELDS_FILE).stat().st_size / 1e6
rest_s = process_time() - fields_s
print(
    f"fields {fields_s:.3f} s, {megabytes:.0f} MB: {fields_s / stepping_s:.1%} of stepping ({stepping_s:.2f} s), "
    f"{fields_s / rest_s:.1%} with the start-up ({rest_s:.2f} s)"
)
