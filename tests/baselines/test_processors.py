"""Pretrained models get the inputs that their own processors and papers give them."""

import json

import cv2
import numpy as np
import pytest
import torch
import transformers

from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.images import HubImages
from actionbench.baselines.video.zoo import HubVideo
from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model
from actionbench.bench.models.saved import SavedModel
from actionbench.datamodules.caching.cache import compute_now
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.video.clip import Clip
from actionbench.datamodules.video.corruptions import Corrupted
from actionbench.datamodules.video.descriptors import FlowHistograms
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.views import Frames
from tests.baselines.test_pretrained import reaching
from tests.pretrained import SMALL, save_hub_model
from tests.videos import write_video

SIDES = {"height": 32, "width": 32}
PICTURES = np.random.default_rng(0).integers(256, size=(4, 32, 32, 3), dtype=np.uint8)


def model_of(*overrides):
    return Model.of(Composer().resolve(overrides)["model"])


def read(view, path):
    return torch.from_numpy(compute_now(VideoReader(), [view], [Source(path, content="0" * 32)])[0])


def write_lossless(path, frames, **options):
    def in_rgb(stream):
        stream.codec_context.pix_fmt = "bgr0"

    return write_video(path, frames, codec="ffv1", prepare=in_rgb, **options)


def test_vivit_gets_its_processors_offset(tmp_path):
    save_hub_model(tmp_path, "Vivit")
    processor = transformers.VivitImageProcessor(size=SIDES, crop_size=SIDES)
    processor.save_pretrained(tmp_path)
    ours = HubVideo(3, str(tmp_path)).eval()
    found = reaching(ours.body, lambda: ours(torch.tensor(PICTURES).permute(3, 0, 1, 2)[None] / 64 - 2))
    assert torch.allclose(found, processor(list(PICTURES), return_tensors="pt")["pixel_values"], atol=1e-5)


def test_mobilevit_gets_bgr_without_normalisation(tmp_path):
    config = transformers.MobileViTConfig(hidden_sizes=[8] * 3, neck_hidden_sizes=[8] * 7, image_size=32)
    transformers.MobileViTModel(config).save_pretrained(tmp_path)
    processor = transformers.MobileViTImageProcessor(size={"shortest_edge": 32}, crop_size=SIDES)
    processor.save_pretrained(tmp_path)
    pixels = torch.tensor(PICTURES).permute(0, 3, 1, 2)
    ours, before = (HubImages(0, str(tmp_path), mean_std_only=only).eval() for only in (False, True))
    expected = processor(list(PICTURES), return_tensors="pt")["pixel_values"]
    assert torch.allclose(reaching(ours.body, lambda: ours(pixels / 64 - 2)), expected, atol=1e-5)
    assert torch.allclose(reaching(before.body, lambda: before(pixels / 64 - 2)), pixels / 127.5 - 1, atol=1e-5)


def test_vit_mae_sees_every_patch_in_its_place(tmp_path):
    theirs = transformers.ViTMAEModel(transformers.ViTMAEConfig(**SMALL, intermediate_size=32)).eval()
    theirs.save_pretrained(tmp_path)
    processor = transformers.ViTImageProcessor(size=SIDES)
    processor.save_pretrained(tmp_path)
    theirs.config.mask_ratio = 0.0
    output = theirs(**processor(list(PICTURES), return_tensors="pt"))
    patches = output.last_hidden_state[:, 1:].gather(1, output.ids_restore[..., None].expand(-1, -1, 16))

    encoder = FrozenEncoder(str(tmp_path), precision="fp32")
    assert np.allclose(encoder(PICTURES)[1].reshape(4, 16, 16), patches.detach(), atol=1e-4)
    assert encoder(PICTURES[:, :24, :24].copy())[1].shape == (4, 3, 3, 16)


def test_frames_are_resized_as_the_processor_does(tmp_path):
    save_hub_model(tmp_path, "VideoMAE")
    [view] = model_of("model=videomae", f"model.backbone={tmp_path}").views
    frames = np.stack([cv2.resize(PICTURES[0, :12, :12], (200, 150), interpolation=cv2.INTER_CUBIC)] * 5)
    processor = transformers.VideoMAEImageProcessor(size=SIDES, do_center_crop=False, do_normalize=False, resample=3)
    expected = processor(list(frames[:4]), return_tensors="pt")["pixel_values"].transpose(1, 2) * 255

    def error(view):
        stored = torch.tensor(view.compute(Clip(frames, np.arange(5) / 5, 1.0))[None])
        return ((view.prepare(stored) + 2) * 64 - expected).abs().mean()

    assert error(view) < 2 and error(Frames(4, 32)) > 5


def test_the_window_is_cut_before_frames_are_shrunk(tmp_path):
    frames = np.zeros((6, 720, 1280, 3), np.uint8)
    frames[:, ::4] = frames[:, 1::4] = 90  # Too fine for frames of 256 lines.
    for step, frame in enumerate(frames):
        frame[300:380, 600 + 12 * step :][:, :80] = cv2.resize(PICTURES[0, :6, :6], (80, 80))
    file = write_lossless(tmp_path / "far.avi", frames)
    [view] = model_of("model=finetune", "model.views.frames.size=256", "model.views.frames.frames=4").views
    sharp, blurred = (read(one, file)[0, 0, :, :20].float() for one in (view, Frames(4, 256, focus=True)))
    assert sharp.std() > 1.5 * blurred.std()


def test_small_footage_is_measured_once_for_all_views(tmp_path):
    write_video(tmp_path / "small.mkv", PICTURES, codec="ffv1")
    views = [FlowHistograms(), Frames(size=224, focus=True, crop_first=True)]
    [(_, (one, other))] = VideoReader().read([Source(tmp_path / "small.mkv", content="0" * 32)], views)
    assert one is other


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (120, [[54, 58, 62, 66], [2, 6, 10, 14], [106, 110, 114, 118], [15, 45, 75, 105]]),
        (8, [[0, 2, 6, 7], [2, 6, 7, 7], [0, 0, 2, 6], [1, 3, 5, 7]]),
    ],
)
def test_windows_have_the_trained_stride_and_one_spans_the_clip(tmp_path, count, expected):
    frames = np.broadcast_to(2 * np.arange(count, dtype=np.uint8).reshape(-1, 1, 1, 1), (count, 32, 32, 3))
    file = write_lossless(tmp_path / "count.avi", np.ascontiguousarray(frames), fps=30)
    view = Frames(4, 16, fps=7.5, interpolate=True, colour_jitter=0)

    def numbers(inputs):
        return ((inputs.mean(dim=(1, 3, 4)) + 2) * 32).round().long().tolist()

    stored = read(view, file)
    assert numbers(torch.cat(view.variants(stored, mirror=True))) == expected
    assert numbers(view.prepare(stored)) == expected[:1]
    drawn = view.augment(stored.expand(40, -1, -1, -1, -1), torch.Generator().manual_seed(0), mirror=True)
    assert set(map(tuple, numbers(drawn))) == set(map(tuple, expected))
    assert torch.equal(read(Corrupted(view=view, corruption="darker", level=1), file), (stored * 0.6).round())


def test_frames_follow_a_pretrained_network_unless_told_otherwise():
    def view(network, **settings):
        frames = {"_target_": "actionbench.datamodules.video.views.Frames", **settings}
        [found] = Model({"views": {"mine": frames}, "network": network}).views
        return found.interpolate, found.crop_first, found.fps

    zoo = "actionbench.baselines.video.zoo"
    assert view({"_target_": f"{zoo}.TorchvisionVideo", "name": "mvit_v2_s"}) == (True, True, 7.5)
    assert view({"_target_": f"{zoo}.PytorchVideo", "name": "x3d_s"}) == (True, True, 5)
    assert view({"_target_": f"{zoo}.PytorchVideo", "name": "x3d_s"}, fps=None) == (True, True, None)
    assert view({"_target_": "torch.nn.Identity"}) == (False, False, None)


@pytest.mark.parametrize("version", [1, 2])
def test_only_a_version_1_model_keeps_its_earlier_inputs(tmp_path, version):
    def loaded(name):
        fields = {"classes": ["a"], "reading": {}, "typical_seconds": 1, "longest_seconds": 1}
        config = model_of(f"model={name}").config
        (tmp_path / "model.json").write_text(json.dumps({"format_version": version, "config": config, **fields}))
        saved = SavedModel.in_folder(tmp_path)
        assert saved.format_version == 2
        return Model(saved.config).views[0]

    frames, embeddings = loaded("r3d"), loaded("probe")
    assert (frames.fps, frames.interpolate, frames.short_edge) == ((None, False, 256), (15, True, 315))[version - 1]
    assert (embeddings.short_edge, embeddings.encoder.mean_std_only) == ((256, True), (630, False))[version - 1]


def test_noise_is_as_strong_for_a_view_that_reads_larger_frames():
    view = Corrupted(view=Frames(2, 64), corruption="noise", level=2)
    small, large = (Clip(np.full((2, side, side, 3), 128, np.uint8), np.arange(2.0), 2.0) for side in (256, 640))
    assert view.compute(large).std() == pytest.approx(view.compute(small).std(), rel=0.1)
