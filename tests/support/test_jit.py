import os
import time

from azasync.support import jit


def test_only_old_caches_that_hold_nothing_else_are_removed(tmp_path, monkeypatch):
    folders = {"0" * 16: ("a.nbi", 31), "1" * 16: ("a.nbi", 29), "2" * 16: ("notes.txt", 99), "mine": ("a.nbi", 99)}
    for name, (file, days) in folders.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / file).touch()
        os.utime(tmp_path / name, (time.time() - days * 86_400,) * 2)
    monkeypatch.setattr(jit, "_CACHE", tmp_path)
    jit._remove_unused_folders.__wrapped__()
    assert sorted(path.name[0] for path in tmp_path.iterdir()) == ["1", "2", "m"]
