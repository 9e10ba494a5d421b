"""Rewrites the table of keys in docs/configuration.md from the `Config` class."""

from pathlib import Path
from typing import Literal, get_args, get_origin

from azasync.config import Config
from azasync.migrations import RETIRED_KEYS

PAGE = Path(__file__).parent.parent / "docs/configuration.md"
HEADING = "| Key | Default | Range | Meaning |\n|---|---|---|---|\n"
BOUNDS = {"ge": "from", "gt": "above", "le": "to", "lt": "and below"}


def updated_page() -> str:
    """The page with today's table at its end."""
    rows = []
    for key, field in Config.model_fields.items():
        if key in RETIRED_KEYS:
            continue
        bounds = [
            f"{BOUNDS[name]} {getattr(each, name):,}"
            for name in BOUNDS
            for each in field.metadata
            if hasattr(each, name)
        ]
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        allowed = " ".join(bounds) or ", ".join(choices)
        default = str(field.default).lower().replace("()", "[]")
        meaning = " ".join(str(field.description).split())
        rows.append(f"| `{key}` | {default} | {allowed} | {meaning} |\n")
    return PAGE.read_text().partition(HEADING)[0] + HEADING + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(updated_page())
