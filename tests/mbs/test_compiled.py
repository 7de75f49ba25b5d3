"""Where compiled code is cached."""

import numba

from mbs import compiled


def double(x):
    return 2 * x


def test_cache_folder_follows_every_source_file(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "__file__", str(tmp_path / "compiled.py"))
    (tmp_path / "called.py").write_text("factor = 1")
    before = compiled.cache_folder()
    (tmp_path / "called.py").write_text("factor = 2")
    assert compiled.cache_folder() != before


def test_kernels_are_cached_in_the_users_folder_without_moving_anyone_elses(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    setting = numba.config.CACHE_DIR
    assert compiled.kernel(double)(2.0) == 4.0
    assert list(tmp_path.glob("wheelrig/mbs-*/**/*double*.nbc"))
    assert setting == numba.config.CACHE_DIR


def test_kernel_runs_where_nothing_can_be_cached():
    assert compiled.kernel(eval("lambda x: 2 * x"))(2.0) == 4.0
