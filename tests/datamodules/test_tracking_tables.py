from itertools import product

import numpy as np
import pytest

from actionbench.bench.data.dataset import read_dataset
from actionbench.bench.data.slices import slice_columns
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.skeleton.formats import tracking
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from tests.datamodules.test_skeletons import listed, written

COCO = read_layout("coco17", up="y")
HEADER = "game,frame,player,label,group\n"


def rows(game, player, frames=range(6), joints=COCO.joints, y=0.25):
    return [f"{game},{frame},{player},{joint},{frame + 0.5},{y}" for frame, joint in product(frames, joints)]


def windows(tmp_path, lines, game="G0", player="Ann"):
    """Frames 0 to 2 and 3 to 5, each as its joints or its error's message."""
    path = written(tmp_path / "t.csv", "\n".join(["game,frame,player,joint,x,y", *lines])).path
    sources = [Source(path, part=tracking.window(game, player, first, first + 2)) for first in (0, 3)]
    found = [poses for _, poses in PoseReader(COCO).read(sources, [None])]
    return [str(poses) if isinstance(poses, InputError) else poses[0].joints[0] for poses in found]


@pytest.mark.parametrize("slip", ["left_wirst", "lft wrist", "leftwrist", "left_wrists", "muñeca", ""])
def test_a_misspelt_joint_is_refused_with_its_first_line(tmp_path, slip):
    lines = rows("G0", "Ann", range(2)) + [row.replace("left_wrist", slip) for row in rows("G0", "Ann", range(2, 6))]
    with pytest.raises(InputError, match=f"line 45.*{slip}.*left_wrist" if slip else "line 45 names no joint"):
        windows(tmp_path, lines)


@pytest.mark.parametrize(
    ("game", "player"), [("G0.", "Ann"), ("GO", "Ann"), ("G00", "Ann"), ("", "Ann"), ("G0", "Anm"), ("G-0", "nAn")]
)
def test_a_misspelt_game_or_player_breaks_the_sample_that_lacks_its_rows(tmp_path, game, player):
    broken, whole = windows(tmp_path, rows(game, player, range(2)) + rows("G0", "Ann", range(2, 6)))
    cause = f"game {game!r} looks like 'G0'" if game != "G0" else f"player {player!r} looks like 'Ann'"
    assert f"line 2: the {cause}" in broken and whole[:, 0, 0].tolist() == [3.5, 4.5, 5.5]


def test_other_points_games_and_players_are_no_slips(tmp_path):
    lines = rows("G0", "Ann", range(1, 6)) + rows("G0", "Ann", joints=["ball", "left_heel", "left_wrist2"])
    lines += rows("G0", "Anna") + rows("G1", "Ann", [0]) + rows("G0", "Dan", [0]) + rows("G0", "", joints=["ball"])
    first, _ = windows(tmp_path, lines)
    assert np.isnan(first[0]).all() and first[1:, :, 0].tolist() == [[1.5] * 17, [2.5] * 17]


def test_a_row_without_a_frame_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: the frame is not a whole number"):
        windows(tmp_path, ["G0,,Ann,nose,1,2", *rows("G0", "Ann")])


@pytest.mark.parametrize(
    ("event", "table", "other"),
    [("7", "7", "07"), ("7", "7.0", "17"), ("7.0", "7", "70"), ("7", "007", "8"), ("07", "7", "8"), ("00", "00", "0")],
)
def test_numeric_ids_find_their_rows(tmp_path, event, table, other):
    found = windows(tmp_path, rows(table, table) + rows(table, other, y=9), event, event)
    assert (np.array(found)[..., 1] == 0.25).all()


@pytest.mark.parametrize(
    ("second", "cause"),
    [("g0,9,7,b,A", "game 'g0'"), ("G0,9,7,a.,A", "label 'a.'"), ("G0,9,7.0,b,A", "player '7.0'")],
)
def test_events_spell_each_name_one_way(tmp_path, second, cause):
    written(tmp_path / "events.csv", f"{HEADER}G0,5,7,a,A\n{second}\n")
    with pytest.raises(InputError, match=f"line 3: the {cause}"):
        listed(tmp_path, "dataset=poses")


def test_further_columns_of_events_are_slices(tmp_path):
    written(tmp_path / "events.csv", "game,frame,player,label,venue\nG0,5,7,a,Hall\nG1,5,7,b,hall\nG2,5,7,a,\n")
    assert slice_columns(listed(tmp_path, "dataset=poses").catalog) == {"venue": ["hall", "hall", ""]}


def test_two_spellings_of_a_group_are_one(tmp_path):
    written(tmp_path / "events.csv", f"{HEADER}G0,5,7,a,g0\nG0,50,7,b,G0\nG1,5,7,a,G1\n")
    assert listed(tmp_path, "dataset=poses").catalog.groups == ["G0", "G0", "G1"]


@pytest.mark.parametrize("has_groups", [False, True])
def test_windows_that_share_a_frame_share_a_group(tmp_path, has_groups):
    events = [(7, 10), (7, 30), (7, 50), (7, 71), (8, 30)]
    lines = [f"G0,{at},{player},{'ab'[n % 2]},{f'take{n}' * has_groups}" for n, (player, at) in enumerate(events)]
    written(tmp_path / "events.csv", HEADER + "\n".join(lines))
    rng = np.random.default_rng(0)
    places = [f"G0,{f},{p},{j},{rng.random()},{rng.random()}" for f, p, j in product(range(82), (7, 8), COCO.joints)]
    written(tmp_path / "tracking.csv", "\n".join(["game,frame,player,joint,x,y", *places]))
    catalog = read_dataset(listed(tmp_path, "dataset=poses"), []).catalog
    group_of = dict(zip(catalog.ids, catalog.groups, strict=True))
    assert group_of["G0/7/10"] == group_of["G0/7/30"] == group_of["G0/7/50"]
    assert len(group_of) == 5 and len(set(group_of.values())) == 3
