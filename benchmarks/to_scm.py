"""How far `wheelrig soil to-scm` is from the CRM wheel that it stands for: python benchmarks/to_scm.py [OUT_DIR]

It takes about four minutes of one core. With an OUT_DIR the wheels' runs are kept, and not repeated.
"""

import sys

from wheelrig import run_cases
from wheelrig.soils.lab import Options, to_scm
from wheelrig.soils.subject import STANDARD_FILE
from wheelrig.sweep.curves import steady

TEST = ["simulation.end_time=3.2", "test.slip_ratio.base_speed=0.3"]
BOX = {"coupling.crm.active_domain": {"type": "BOX", "size": [0.76, 0.44, 0.76]}}
SAND = ["terrain.soil=grc-1"]
LOAM = ["terrain.soil=sandy-loam-15", "terrain.crm.soil_properties.density=1500", "rig.rig.normal_load=600"]
SMOOTH = {"rig.model.parameters": {"radius": 0.225, "width": 0.2, "grouser_count": 0, "mass": 6}}
HEAVY = SMOOTH | {"test.normal_load": 400}
# The soil; then a name, the wheel on CRM, the wheel on SCM, and the slips.
CASES = [
    (
        SAND,
        [
            ("sand, smooth", SMOOTH, SMOOTH, (0.1, 0.3)),
            ("sand, smooth, twice the load", HEAVY, HEAVY, (0.3,)),
            ("sand, grousers", {}, {}, (0.1, 0.3, 0.5)),
            ("sand, grousers on CRM, smooth on SCM", {}, SMOOTH, (0.1, 0.3, 0.5)),
        ],
    ),
    (LOAM, [("loam, smooth", SMOOTH, SMOOTH, (0.1, 0.3))]),
]
QUANTITIES = {"pull_over_load": "{:.2f}", "drive_torque": "{:.1f}", "sinkage": "{:.4f}"}


def means(soil: list[str], changes: dict, slips: tuple[float, ...], out_dir: str | None) -> list[list[str]]:
    at_slips = [changes | {"test.slip_ratio.value": slip} for slip in slips]
    cases = run_cases(STANDARD_FILE, at_slips, out_dir, overrides=[*soil, *TEST], threads=1)
    return [[form.format(steady(case, name)[0]) for name, form in QUANTITIES.items()] for case in cases]


def main(out_dir: str | None = None) -> None:
    print("case", "slip", *(f"{name}: CRM, SCM" for name in QUANTITIES), sep=" | ")
    for soil, wheels in CASES:
        terrain = to_scm(STANDARD_FILE, options=Options(overrides=soil, threads=1))
        print(terrain["scm"])
        for name, on_crm, on_scm, slips in wheels:
            crm, scm = (
                means(soil, on_crm | BOX, slips, out_dir),
                means(soil, on_scm | {"terrain": terrain}, slips, None),
            )
            for slip, *both in zip(slips, crm, scm, strict=True):
                print(name, slip, *map(", ".join, zip(*both, strict=True)), sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
