"""A small simulation file, on either kind of soil."""

from types import SimpleNamespace

import pytest
import yaml

from wheelrig import cli

TERRAINS = {
    "CRM": {
        "type": "CRM",
        "patch": {"length": 2, "width": 0.6, "depth": 0.16},
        "crm": {"solver": {"kernel": {"initial_spacing": 0.02}}},
    },
    "SCM": {"type": "SCM", "patch": {"length": 3, "width": 1}, "scm": {"grid_spacing": 0.02}},
}


@pytest.fixture
def spec_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(kind, **terrain):
        content = {
            "chrono-version": 10.0,
            "type": "WHEEL_RIG",
            "rig": {
                "model": {
                    "type": "CUSTOM",
                    "name": "drum",
                    "assembly": "grousered",
                    "parameters": {"radius": 0.2, "width": 0.12, "grouser_count": 0, "mass": 10},
                },
                "rig": {"normal_load": 200},
            },
            "terrain": TERRAINS[kind] | terrain,
            "test": {"mode": "TEST", "settling_time": 0, "slip_ratio": {"value": 0.3, "base_speed": 0.3}},
            "simulation": {"time_step": "auto", "end_time": 2, "gravity": [0, 0, -9.81]},
        }
        path = tmp_path / f"{kind.lower()}.yaml"
        path.write_text(yaml.safe_dump(content))
        return path

    return write


@pytest.fixture
def soil_command(tmp_path, monkeypatch, capsys):
    """Runs `wheelrig soil` in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def call(name, *arguments):
        on_one_core = [] if name == "list" else ["--arch", "cpu", "--threads", "1"]
        with pytest.raises(SystemExit) as stop:
            cli.main(["soil", name, *map(str, arguments), *on_one_core])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call
