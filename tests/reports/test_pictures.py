from pathlib import Path

import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from azasync.reports.figure import save_figure
from azasync.reports.labels import drawable


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_picture_is_replaced_only_while_nobody_has_changed_it(name):
    path = Path(name)
    for _ in range(2):
        save_figure(Figure(), path)
    assert list(Path().iterdir()) == [path]
    edited = path.read_bytes().replace(b"atplotlib", b"y own eye")
    path.write_bytes(edited)
    save_figure(Figure(), path)
    assert path.with_stem("a.kept1").read_bytes() == edited


def test_a_sealed_png_can_be_read():
    save_figure(Figure(figsize=(2, 1)), Path("a.png"))
    assert imread("a.png").shape == (90, 180, 4)


def test_names_that_would_look_alike_are_numbered():
    assert drawable(["Réti", "темп"]) == (["Réti", "темп"], ["DejaVu Sans"])
    assert drawable(["a" * 99 + "b", "a" * 99 + "c"], 3)[0] == ["1. aa…", "2. aa…"]
