"""Paths such as img_%05d.jpg, which stand for a run of numbered pictures."""

import glob
import os
import re
from pathlib import Path

# As FFmpeg reads it: one %d, with or without a width, and %% for a percent sign.
PATTERN = re.compile(r"((?:[^%]|%%)*)%(\d{0,2})d((?:[^%]|%%)*)")


def numbered_files(path: Path) -> dict[int, Path]:
    """The files that a pattern stands for, in the order of their numbers. A path that exists is no pattern."""
    if not (match := PATTERN.fullmatch(str(path))) or os.path.exists(path):  # noqa: PTH110
        return {}
    before, width, after = (part.replace("%%", "%") for part in match.groups())
    found = {}
    for name in glob.glob(f"{glob.escape(before)}[0-9]*{glob.escape(after)}"):  # noqa: PTH207
        digits = name[len(before) : len(name) - len(after)]
        if digits.isdecimal() and digits == str(int(digits)).zfill(int(width or 0)):
            found[int(digits)] = Path(name)
    return dict(sorted(found.items()))
