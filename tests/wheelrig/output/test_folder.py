import json
import os
import subprocess
import sys

import pytest

from wheelrig.output.folder import OutputError, claimed, make_room, require_usable, result_folders

OURS = {
    "summary.json": json.dumps({"versions": {"wheelrig": "0.1.0"}}),
    "channels.csv": "time\n",
    "resolved.yaml": "type: WHEEL_RIG\n",
    "viper.FRAMES.h5": "",
    "plot_12.png": "",
}


def fill(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_earlier_results_are_moved_aside_in_turn(tmp_path):
    for number in (1, 2):
        files = OURS | {"channels.csv": f"run {number}"}
        aside = make_room(fill(tmp_path / "case", files), overwrite=False)
        assert (aside.name, contents(aside)) == (f"case.old-{number}", files)
        assert contents(tmp_path / "case") == {}


@pytest.mark.parametrize("overwrite", [False, True])
def test_users_files_in_an_earlier_result_stay_where_they_are(tmp_path, overwrite):
    theirs = {"wheel.stl": "solid", "plot_notes.png": "mine"}
    folder = fill(tmp_path / "case", OURS | theirs)
    assert (make_room(folder, overwrite) is None) == overwrite
    assert contents(folder) == theirs


@pytest.mark.parametrize("summary", [None, "not JSON", "[1]", '{"format_version": 1}', '{"versions": {"other": 1}}'])
def test_folder_that_is_not_a_result_is_refused(tmp_path, summary):
    files = {"channels.csv": "measured in the lab"} | ({"summary.json": summary} if summary else {})
    folder = fill(tmp_path / "case", files)
    with pytest.raises(OutputError, match="not a wheelrig result"), claimed(folder):
        pass
    assert contents(folder) == files


@pytest.mark.parametrize("below", ["", "case", "out/case"])
def test_file_in_the_way_is_refused(tmp_path, below):
    (tmp_path / "taken").touch()
    with pytest.raises(OutputError, match="taken is not a folder"):
        require_usable(tmp_path / "taken" / below)


def test_folder_without_permission_is_refused(tmp_path, monkeypatch):
    # Permissions do not bind root, as which tests often run.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(OutputError, match="no permission"):
        require_usable(tmp_path / "out" / "case")


def test_name_that_the_file_system_rejects_is_refused(tmp_path):
    with pytest.raises(OutputError, match="cannot write results"), claimed(tmp_path / ("x" * 300) / "case"):
        pass


def test_lock_keeps_out_a_second_run_and_dies_with_the_first(tmp_path):
    holder = (
        "import pathlib, sys; from wheelrig.output.folder import claimed\n"
        "with claimed(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder, tmp_path / "case"], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(OutputError, match="another run is writing"), claimed(tmp_path / "case"):
            pass
        first.kill()
    with claimed(tmp_path / "case"):
        assert make_room(tmp_path / "case", overwrite=False) is None


def test_batch_is_numbered_only_if_names_repeat(tmp_path):
    assert [folder.name for folder in result_folders(tmp_path, ["a", "b"])] == ["a", "b"]
    assert [folder.name for folder in result_folders(tmp_path, ["a", "A", "a-1"])] == ["a-1", "A-2", "a-1-3"]
