"""A small project in Chrono's layout, in a folder of its own."""

import math
from pathlib import Path

import pytest

from wheelrig.spec import SpecError, load


def _drum_obj(radius_m, width_m, sides):
    angles = [2 * math.pi * side / sides for side in range(sides)]
    lines = [
        f"v {radius_m * math.cos(a)} {y} {radius_m * math.sin(a)}" for a in angles for y in (-width_m / 2, width_m / 2)
    ]
    lines += [f"f {' '.join(str((2 * side + k) % (2 * sides) + 1) for k in (0, 1, 3, 2))}" for side in range(sides)]
    return "\n".join(lines) + "\n"


FILES = {
    "run.yaml": """\
chrono-version: 10.0
type: WHEEL_RIG
rig: parts/rig.yaml
terrain: parts/sph.yaml
test:
  mode: TEST
  drop_speed: 0.05
  angular_speed: {type: CONSTANT, value: 1.5}
simulation:
  time_step: 2e-4
  end_time: 3
  gravity: [0, 0, -1.62]
""",
    "parts/rig.yaml": """\
chrono-version: 10.0
model:
  type: CUSTOM
  name: rover
  assembly: grousered
  parameters: {radius: 0.2, width: 0.1, grouser_count: 12, grouser_height: 0.02, mass: 4}
rig:
  normal_load: 150
solver: mbs.yaml
""",
    "parts/mbs.yaml": """\
chrono-version: 10.0
integrator:
  time_step: 1e-4
""",
    "parts/sph.yaml": """\
chrono-version: 11.0
type: SPH
model: bed.yaml
solver: solver.yaml
""",
    "parts/bed.yaml": """\
chrono-version: 11.0
model:
  physics_problem: CRM
  geometry_type: CARTESIAN
  soil_properties:
    density: 1600
    Young_modulus: 3e6
  initial_states: {depth_based_pressure: true}
  fluid_domain:
    dimensions: [3, 0.5, 0.25]
    box_walls: {x: [y, y], y: [n, y], z: [y, n]}
""",
    "parts/crm.yaml": """\
chrono-version: 10.0
type: CRM
patch: {length: 3, width: 0.5, depth: 0.25}
crm:
  soil_properties: {density: 1600, Young_modulus: 3000000}
  box_walls: {y: [false, true]}
  depth_based_pressure: true
  solver: solver.yaml
""",
    "parts/solver.yaml": """\
chrono-version: 10.0
kernel:
  initial_spacing: 0.025
""",
    "parts/vehicle.yaml": """\
chrono-version: 10.0
model:
  data_path: {type: RELATIVE, root: ../data}
  wheel_json: cart/wheel.json
  tire_json: cart/tire.json
""",
    "data/cart/wheel.json": '{"Name": "w", "Type": "Wheel", "Template": "Wheel", "Mass": 3, "Inertia": [1, 2, 1]}',
    "data/cart/tire.json": """\
{
  // a comment: with "quotes" and a colon
  "Name": "a tire: // not a comment", "Type": "Tire",
  "Template": "RigidTire",
  /* another:
     comment */
  "Radius": 0.3,
  "Width": 0.2,
  "Mass": 2e0,
  "Inertia": [0.5, 1, 0.5],
  "Contact Mesh": {
    "Mesh Filename": "cart/meshes/tire.obj"
  }
}
""",
    "data/cart/meshes/tire.obj": _drum_obj(radius_m=0.3, width_m=0.2, sides=24),
}


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def load(self, *overrides, **options):
        return load(self.folder / "run.yaml", overrides, **options)

    def refusals(self, *overrides, **options):
        with pytest.raises(SpecError) as raised:
            self.load(*overrides, **options)
        return [str(problem) for problem in raised.value.problems]

    def refusal(self, *overrides, **options):
        """The one problem: a single fault must not bring others in its wake."""
        (only,) = self.refusals(*overrides, **options)
        return only


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path / "projét")
    monkeypatch.chdir(made.folder)
    return made


@pytest.fixture
def vehicle(project):
    """The same, with a wheel and tire from JSON."""
    project.edit("run.yaml", "parts/rig.yaml", "parts/vehicle.yaml")
    return project
