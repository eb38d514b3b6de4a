import numpy as np
import pytest
import torch
from torch import nn

from actionbench.baselines.attention import Layer
from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.training import compute_mode
from actionbench.baselines.training.loop import count_stalls
from actionbench.baselines.training.recipe import Recipe, TrainerConfig
from actionbench.baselines.video.heads import Lstm
from actionbench.baselines.video.motion_layer import MotionLayer
from actionbench.baselines.video.residual import FramePool, PatchConv, ResidualCnn
from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model


def network(ablation, model="cnn3d_lstm"):
    section = Composer().resolve([f"model={model}"])["model"]
    return (
        Model.of(section)
        .changed(section.get("ablations", {}).get(ablation, {}))
        .adapter.build("abcde", TrainerConfig(), 0)
        .network
    )


def parts(ablation, kind, model="cnn3d_lstm"):
    return [module for module in network(ablation, model).modules() if isinstance(module, kind)]


def test_each_ablation_removes_its_own_module():
    def makeup(ablation):
        return {
            "no_conv3d": any(conv.kernel_size[0] > 1 for conv in parts(ablation, nn.Conv3d)),
            "no_lstm": bool(parts(ablation, nn.LSTM)),
            "no_pooling": bool(parts(ablation, FramePool)),
            "no_fc": len(parts(ablation, nn.Linear)) > 1,
        }

    assert all(makeup("none").values())
    for ablation in makeup("none"):
        assert [name for name, present in makeup(ablation).items() if not present] == [ablation]


def test_only_the_models_named_for_it_have_the_motion_layer():
    for model in ("cnn3d_lstm", "cnn3d_trn", "cnn3d_transformer", "transformer"):
        assert not parts("none", MotionLayer, model)
    for model in ("cnn3d_lstm_motion", "transformer_motion"):
        assert parts("none", MotionLayer, model)
    assert not parts("no_motion_layer", MotionLayer, "cnn3d_lstm_motion")


@pytest.mark.parametrize("frames", [1, 2, 7])
def test_zero_sum_kernels_ignore_a_still_scene_whatever_their_weights(frames):
    stem = PatchConv(3, 8, frames=3, patch=4, zero_sum=0.75)
    nn.init.uniform_(stem.weight)
    clips, scene = torch.randn(2, 3, frames, 8, 8), torch.randn(2, 3, 1, 8, 8)
    moved = (stem(clips + scene) - stem(clips)).abs().amax(dim=(0, 2, 3, 4)) > 1e-3
    assert moved.tolist() == [False] * 6 + [True] * 2


def test_free_patch_kernels_equal_torchs_convolution():
    ours = PatchConv(3, 8, frames=3, patch=4, zero_sum=0)
    theirs = nn.Conv3d(3, 8, (3, 4, 4), (2, 4, 4), (1, 0, 0), bias=False, padding_mode="replicate")
    theirs.weight, clips = ours.weight, torch.randn(2, 3, 7, 8, 12)
    assert torch.allclose(ours(clips), theirs(clips), atol=1e-5)


@pytest.mark.parametrize(("patch", "zero_sum"), [(None, 0.5), (4, 12), (4, -0.5)])
def test_a_zero_sum_share_that_cannot_be_used_is_refused(patch, zero_sum):
    with pytest.raises(ValueError, match="zero_sum is a share"):
        ResidualCnn(3, patch=patch, zero_sum=zero_sum)


def test_without_3d_convolutions_each_step_sees_one_frame():
    backbone, clips = network("no_conv3d").backbone.eval(), torch.randn(1, 3, 6, 32, 32)
    order = torch.randperm(6)
    assert torch.allclose(backbone(clips[:, :, order]), backbone(clips)[:, order], atol=1e-5)


def test_frame_pooling_equals_max_pool_3d():
    features = torch.randn(2, 3, 4, 7, 6)
    assert torch.equal(FramePool()(features), nn.MaxPool3d((1, 2, 2), ceil_mode=True)(features))


def test_stalls_match_torchs_plateau_schedule():
    for losses in np.random.default_rng(0).random((20, 30)) - np.arange(30) / 60:
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=2, threshold=0)
        for loss in losses:
            schedule.step(loss)
        assert optimizer.param_groups[0]["lr"] == 0.5 ** count_stalls(list(losses), patience=2)


@pytest.mark.parametrize("native", [True, False])
def test_the_fastest_mode_that_works_is_chosen(monkeypatch, native):
    class UsesView(nn.Conv3d):
        def forward(self, clips):
            return super().forward(clips.view(len(clips), -1).view(clips.shape))

    monkeypatch.setattr(compute_mode, "has_native_bf16", lambda device: native)
    example = [torch.randn(2, 3, 4, 4, 4)]
    for kind, channels_last in ((nn.Conv3d, True), (UsesView, False)):
        chosen = compute_mode.choose_mode(kind(3, 4, 3), example, torch.device("cpu"), "auto")
        assert chosen == compute_mode.ComputeMode(native, channels_last)


@pytest.mark.parametrize(("shape", "bf16"), [((2, 8, 8), False), ((4, 1, 1), False), ((4, 2, 2), True)])
def test_bf16_is_avoided_where_a_kernel_overhangs_its_input(monkeypatch, shape, bf16):
    monkeypatch.setattr(compute_mode, "has_native_bf16", lambda device: True)
    chosen = compute_mode.choose_mode(
        nn.Conv3d(3, 16, 3, padding=1), [torch.randn(2, 3, *shape)], torch.device("cpu"), "auto"
    )
    assert chosen.bf16 == bf16


def test_the_attention_layer_equals_torchs():
    ours, theirs = Layer(16, 2), nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True, norm_first=True)
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = ours.project[1].weight, ours.project[1].bias
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.merge, ours.mlp[1], ours.mlp[3]
    tokens = torch.randn(3, 5, 16)
    assert torch.allclose(ours(tokens), theirs(tokens), atol=1e-5)


def test_flops_match_a_count_by_hand():
    recognizer = NeuralRecognizer(Lstm(6, width=10, layers=1), [(4, 6)], Recipe(), TrainerConfig(), seed=0)
    assert recognizer.flops() == 2 * 4 * (4 * 10) * (6 + 10)


def test_the_motion_layer_measures_a_known_shift():
    down, right = torch.meshgrid(torch.arange(64.0), torch.arange(64.0), indexing="ij")

    def frame(step):
        moving = (down - 32).abs().maximum((right - 32).abs()) < 14
        return torch.sin((right - step * moving) / 2.5) + torch.sin((down + 0.5 * step * moving) / 2.5)

    clip = torch.stack([frame(step) for step in range(8)]).expand(1, 3, -1, -1, -1)
    flow = MotionLayer().eval()(clip)[0, :2, 4]
    pixels = 2 * (flow / 2) * (flow / 2).abs()
    assert torch.allclose(pixels[:, 14:18, 14:18].mean(dim=(1, 2)), torch.tensor([1, -0.5]), atol=0.15)
    assert pixels[:, :4].abs().max() < 0.01
