"""SpaceJam (Simone Francia). A clip and its flipped, rotated or shifted copies are one group."""

import re
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError
from actionbench.datamodules.files.tables import read_lines
from actionbench.datamodules.video.datasets import folders

CLASSES = ["block", "pass", "run", "dribble", "shoot", "ball in hand", "defense", "pick", "no_action", "walk"]
DISCARD = 10


def list_samples(root: Path, joints: bool = False) -> list[Sample]:
    """With `joints`, the .npy file beside each clip is its skeleton."""
    videos = {path.stem: path for path in folders.find_videos(root)}
    annotations = root / "annotation_dict.json"
    if not annotations.is_file():
        raise LayoutError(f"{annotations} does not exist.")
    classes = _read_json(annotations, dict[str, int])
    if unknown := [key for key, number in classes.items() if not 0 <= number <= DISCARD]:
        raise InputError(f"{annotations}: {unknown[0]} has the unknown class {classes[unknown[0]]}.")
    # Forks add copies without listing them here.
    classes = {key: classes[_base(key)] for key in videos if _base(key) in classes} | classes
    test_list = root / "testset_keys_1lug2020.txt"
    tested = set(_read_json(test_list, list[str])) if test_list.is_file() else set()

    def sources(key: str) -> dict[str, Source]:
        video = videos.get(key, root / "examples" / f"{key}.mp4")
        return {"video": Source(video)} | ({"skeleton": Source(video.with_suffix(".npy"))} if joints else {})

    return [
        Sample(
            id=key,
            label=CLASSES[number],
            sources=sources(key),
            group=_base(key),
            split=("test" if key in tested else "train") if tested else "",
            is_copy=key != _base(key) and _base(key) in classes,
        )
        for key, number in sorted(classes.items())
        if number != DISCARD
    ]


def _base(key: str) -> str:
    return re.sub(r"_(flipped|rotate|translate).*", "", key)


def _read_json[Parsed](path: Path, shape: type[Parsed]) -> Parsed:
    try:
        return TypeAdapter(shape).validate_json("".join(read_lines(path)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join(map(str, [path, *first["loc"], first["msg"]]))) from error
