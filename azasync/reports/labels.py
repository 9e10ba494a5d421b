"""Users' names in a picture, whatever their length and their alphabet."""

from collections.abc import Sequence
from contextlib import suppress

from matplotlib import font_manager

from azasync.support.text import printable

LONGEST_LABEL, LONGEST_TITLE = 40, 160
_USUAL_FONT = "DejaVu Sans"  # It comes with matplotlib.


def drawable(names: Sequence[str], longest: int = LONGEST_LABEL) -> tuple[list[str], list[str]]:
    """A label for each name, and the font families that draw them all.

    A letter that no installed font has becomes "?". Labels that would then look alike are numbered.
    """
    whole = [printable(name) for name in names]
    labels = [name if len(name) <= longest else f"{name[: longest - 1]}…" for name in whole]
    missing, families = set("".join(labels)), [_USUAL_FONT]
    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    for font in sorted(upright, key=lambda font: font.name != _USUAL_FONT):
        if missing and not font.name.startswith("Last Resort"):  # That one has a placeholder for every letter.
            with suppress(OSError, RuntimeError):  # matplotlib's list of fonts can be out of date.
                known = missing & set(map(chr, font_manager.get_font(font.fname).get_charmap()))
                missing -= known
                families += [font.name] * (bool(known) and font.name not in families)
    labels = [label.translate(dict.fromkeys(map(ord, missing), "?")) for label in labels]
    if len(set(labels)) < len(set(whole)):
        labels = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
    return labels, families
