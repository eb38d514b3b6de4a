import cv2
import numpy as np
import pytest
import torch
import yaml

from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.video import focus, motion
from actionbench.datamodules.video.clip import Clip
from actionbench.datamodules.video.descriptors import DifferenceGrid, FlowHistograms
from actionbench.datamodules.video.views import Flow, FrameDifferences, Frames
from tests.commands import REPOSITORY
from tests.test_docs import blocks
from tests.videos import acted


def clip_of(frames, count=10):
    chosen = ((np.arange(count) + 0.5) * len(frames) / count).astype(int)
    return Clip(np.ascontiguousarray(frames[chosen]), chosen / 16, len(frames) / 16)


def batch_of(view, frames, copies=1):
    return torch.tensor(np.stack([view.compute(clip_of(frames))] * copies))


def seeded():
    return torch.Generator().manual_seed(0)


def test_a_portrait_clip_keeps_head_and_feet():
    frames = np.zeros((10, 300, 90, 3), np.uint8)
    frames[:, :15, :, 0] = frames[:, -15:, :, 2] = 255
    view = Frames(8, 32)
    [seen] = view.prepare(batch_of(view, frames))
    assert seen[0, :, 0].min() > 1.5 and seen[2, :, -1].min() > 1.5 and seen[:, :, 16].max() == -2


@pytest.mark.parametrize("view", [Flow(8, 32), FrameDifferences(8, 32)])
def test_padding_adds_no_stillness(view):
    moving = np.abs(view.compute(clip_of(acted("down", "a", 12)[:3])).astype(int)).sum(axis=(1, 2, 3))
    assert len(moving) == 10 and moving.min() > 0
    assert not view.compute(clip_of(acted("down", "a", 1))).any()


@pytest.mark.parametrize("view", [DifferenceGrid(8, 32), FlowHistograms(8, 32)])
@pytest.mark.parametrize("count", [1, 2, 12])
def test_descriptors_are_finite_at_any_length(view, count):
    vector = view.compute(clip_of(acted("up", "a", count)))
    assert vector.shape == view.example.shape and np.isfinite(vector).all()


def test_mirroring_negates_horizontal_flow_only():
    view = Flow(8, 32, smallest_crop=1.0)
    stored = torch.full((40, 10, 36, 36, 2), 64, dtype=torch.int8)
    stored[..., 18:, :] = 0
    mirrored = view.augment(stored, seeded(), mirror=True)
    moved_right = mirrored[:, 1, 0, 0, -1] != 0
    assert 5 < moved_right.sum() < 35
    assert torch.allclose(mirrored[:, 0], mirrored[:, 1] * torch.where(moved_right, -1, 1).view(-1, 1, 1, 1))
    assert mirrored[:, 1].max() == pytest.approx(2) and mirrored[:, 1].min() == 0
    assert torch.equal(view.augment(stored, seeded(), mirror=False), view.prepare(stored))


def test_each_sample_gets_its_own_augmentation_and_views_share_it():
    view = Frames(8, 32, colour_jitter=0)
    stored = batch_of(view, acted("down", "a"), copies=4)
    first, *others = frames = view.augment(stored, seeded(), mirror=True)
    assert all(not torch.equal(first, other) for other in others)
    same_window = FrameDifferences(8, 32).augment(stored, seeded(), mirror=True)
    assert torch.allclose(same_window, 2 * (frames + 2), atol=1e-5)


def test_only_stored_settings_change_a_views_key():
    assert Frames(8, 32, colour_jitter=0).key == Frames(8, 32).key
    assert len({Frames(8, 32).key, Frames(8, 48).key, Flow(8, 32).key}) == 3


def wide_clip(pan=0):
    """A small square crosses the right of a wide, textured scene."""
    rng = np.random.default_rng(0)
    scene = cv2.resize(rng.integers(200, size=(30, 60, 3), dtype=np.uint8), (480, 240), interpolation=cv2.INTER_CUBIC)
    square = cv2.resize(rng.integers(100, 256, (5, 5, 3), dtype=np.uint8) * np.uint8([1, 0, 0]), (30, 30))
    frames = np.stack([scene[:, pan * t :][:, :320] for t in range(10)])
    for t, frame in enumerate(frames):
        frame[60 + 4 * t :][:30, 250:280] = square
    return clip_of(frames)


@pytest.mark.parametrize("pan", [0, 6])
def test_focus_follows_the_player_and_not_the_camera(pan):
    top, left, bottom, right = (focus.windows(wide_clip(pan)) * [240, 320, 240, 320]).T
    assert (top < 60 + 4 * np.arange(10)).all() and (bottom > 90 + 4 * np.arange(10)).all()
    assert (left < 250).all() and (right > 280).all() and (right - left < 140).all()


def test_focus_leaves_player_crops_and_still_clips_whole():
    for clip in (clip_of(wide_clip().frames[:, :, 200:]), clip_of(wide_clip().frames[:1])):
        assert np.array_equal(Frames(8, 32, focus=True).compute(clip), Frames(8, 32).compute(clip))


def test_pan_zoom_and_roll_are_told_from_a_player():
    down, right = np.mgrid[:96, :96].astype(np.float32) - 48
    camera = np.stack([2 + 0.03 * right - 0.02 * down, -1 + 0.03 * down + 0.02 * right], axis=-1)
    field = camera.copy()
    field[10:60, 50:80] += [5, 3]
    assert np.allclose(motion.camera_motion(field[None]), camera, atol=0.05)


@pytest.mark.parametrize("view", [DifferenceGrid(8, 32), FlowHistograms(8, 32), Flow(8, 32), Frames(8, 32)])
def test_the_mirrored_variant_is_what_mirrored_footage_gives(view):
    frames = wide_clip().frames[:, 30:150, 200:].swapaxes(1, 2)
    plain, mirrored, *_ = view.variants(batch_of(view, frames), mirror=True)
    truth = view.prepare(batch_of(view, frames[:, :, ::-1]))
    assert (mirrored - truth).norm() < 0.6 * (plain - truth).norm()
    assert not any(torch.equal(one, mirrored) for one in view.variants(batch_of(view, frames), mirror=False))


def test_the_documented_views_compute():
    page = REPOSITORY / "docs" / "views.md"
    readers = PoseReader(read_layout("coco17")), ImuReader(("leg", "arm"), 50, "m/s2", "rad/s")
    for code, config, reader, width in zip(blocks(page, "python"), blocks(page, "yaml"), readers, (2, 6), strict=True):
        exec(code, defined := {})
        [settings] = yaml.safe_load(config)["views"].values()
        view = defined[settings.pop("_target_").removeprefix("my_views.")](**settings, reader=reader)
        assert view.example.shape == (width,) and (view.example > 0).all()
