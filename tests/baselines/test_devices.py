"""What happens on a GPU, as far as fake tensors and torch's own settings show it."""

import pickle
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hydra.utils import instantiate
from torch import nn
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn.utils.rnn import pack_sequence

from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.training import compute_mode
from actionbench.baselines.training.backends import full_fp32
from actionbench.baselines.training.recipe import Recipe, TrainerConfig
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.readers import readers_of
from actionbench.bench.models.model import Model
from actionbench.bench.running.planning.requests import checked_requests
from tests.baselines.test_contract import ZOO_FRAMES, small_mvit  # noqa: F401
from tests.pretrained import save_hub_model

NETWORKS = [name for name, section in Composer().sections("model").items() if "network" in section]
SECOND_GPU = torch.device("cuda", 1)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    for kind in ("dinov2", "VideoMAE"):
        save_hub_model(folder / kind, kind, layers=2)
    return folder


@pytest.fixture
def two_gpus(monkeypatch):
    """The second is too old for bf16."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: [(8, 6), (7, 5)][device.index])


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.usefixtures("small_mvit")
def test_a_network_and_its_views_stay_on_the_second_gpu(name, stand_ins):
    composer = Composer()
    settings = composer.settings([f"model={name}", f"dataset={'court_shots' if 'shot' in name else 'court'}"])
    section = settings.model
    if backbone := section.get("backbone"):
        small = {"resnet18.a1_in1k": "test_resnet", "facebook/dinov2-base": stand_ins / "dinov2"}
        backbone = stand_ins / "VideoMAE" if name == "videomae" else small.get(backbone, backbone)
        frames = f"model.views.frames.frames={ZOO_FRAMES.get(name, 4)}", "model.views.frames.size=32"
        sizes = ["model.backbone_size=32"] if "backbone_size" in section else frames
        section = composer.resolve([f"model={name}", f"model.backbone={backbone}", *sizes])["model"]
    model = Model.of(section, readers_of(settings.dataset))
    network = model.adapter.build("abc", TrainerConfig(accelerator="cpu"), seed=0).network
    examples = [torch.tensor(np.stack([view.example] * 2)) for view in model.views]

    # Recurrent layers ask the real driver, unless they run as torch's Python decompositions.
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad(), enable_python_dispatcher():

        def moved(tensor):
            return torch.empty(tensor.shape, dtype=tensor.dtype, device=SECOND_GPU)

        state = {key: moved(value) for key, value in (*network.named_parameters(), *network.named_buffers())}
        for training in (True, False):
            inputs = [
                view.augment(moved(one), torch.Generator(), True) if training else view.prepare(moved(one))
                for view, one in zip(model.views, examples, strict=True)
            ]
            scores = torch.func.functional_call(network.train(training), state, tuple(inputs))
            assert (scores.device, scores.shape) == (SECOND_GPU, (2, 3))


@pytest.mark.usefixtures("two_gpus")
def test_the_frozen_encoder_follows_the_trainer():
    def encoder(**trainer):
        model = Model.of(Composer().resolve(["model=probe"])["model"]).on(TrainerConfig(**trainer))
        found = pickle.loads(pickle.dumps(model.views[0].encoder))
        return found.device, found.precision

    assert encoder() == ("cuda:0", "bf16")
    assert encoder(first_gpu=1) == ("cuda:1", "fp32")
    assert encoder(precision="fp32") == ("cuda:0", "fp32")
    assert encoder(accelerator="cpu", precision="bf16") == ("cpu", "bf16")


def test_the_encoders_precision_names_its_cache_and_its_record(stand_ins):
    composer = Composer()
    model = "model=dinov2", f"model.backbone={stand_ins / 'dinov2'}", "model.backbone_size=32"
    bf16, fp32, auto = checked_requests(composer, composer.sweep([*model, "trainer.precision=bf16,fp32,auto"]))
    views = [request.model.views[0] for request in (bf16, fp32, auto)]
    assert views[0].key != views[1].key and bf16.base.config != fp32.base.config
    assert len(set(views)) == len({view.key for view in views}) == 2
    assert replace(views[0].encoder, device="cuda:1") == views[0].encoder
    with pytest.raises(ValueError, match="auto, bf16 or fp32"):
        FrozenEncoder("resnet18", precision="fp16")


def precisions():
    operators = torch.backends.cudnn.conv, torch.backends.cudnn.rnn, torch.backends.cuda.matmul
    return [operator.fp32_precision for operator in operators]


def test_prediction_is_without_tf32_and_leaves_it_as_it_was(request):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    recognizer, seen = (
        NeuralRecognizer(nn.Linear(2, 3), [(2,)], Recipe(), TrainerConfig(accelerator="cpu"), 0),
        [],
    )
    recognizer.network.register_forward_hook(lambda *_: seen.extend([*precisions(), torch.backends.cudnn.allow_tf32]))
    recognizer.predict_proba([[torch.ones(1, 2)]])
    assert seen == ["ieee", "ieee", "ieee", False]
    assert precisions() == ["tf32"] * 3 and torch.backends.cudnn.allow_tf32


def test_tf32_returns_when_the_last_thread_is_done():
    before, inside, leave = precisions(), threading.Event(), threading.Event()

    def encode():
        with full_fp32:
            inside.set()
            leave.wait()

    with full_fp32:
        (thread := threading.Thread(target=encode, daemon=True)).start()
        inside.wait()
    meanwhile = precisions()
    leave.set()
    thread.join()
    assert meanwhile == ["ieee"] * 3 and precisions() == before


@pytest.mark.parametrize("has_deterministic_algorithm", [True, False])
def test_a_gpu_trains_with_strict_determinism_where_the_network_allows(monkeypatch, has_deterministic_algorithm):
    class Network(nn.Linear):
        def forward(self, values):
            if not has_deterministic_algorithm:
                torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))
            return super().forward(values)

    for kind in (nn.Module, torch.Tensor):
        monkeypatch.setattr(kind, "to", lambda self, *_: self)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    chosen = compute_mode.choose_mode(Network(2, 2), [torch.ones(2, 2)], SECOND_GPU, "fp32")
    with chosen.determinism(SECOND_GPU):
        assert torch.are_deterministic_algorithms_enabled()
        assert torch.is_deterministic_algorithms_warn_only_enabled() != has_deterministic_algorithm
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers_can_stay_in_fp32_under_autocast(kind):
    layer, steps = kind(3, 4), torch.randn(5, 3).bfloat16()
    expected, state = layer(steps.float())
    compute_mode.keep_recurrent_layers_in_fp32(nn.Sequential(layer))
    layer = pickle.loads(pickle.dumps(layer))  # As for DDP.
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(layer(steps)[0], expected)
        assert layer(steps, hx=state)[0].dtype == layer(pack_sequence([steps]))[0].data.dtype == torch.float32


@pytest.mark.parametrize("name", ["swin3d", "mvit", "slowfast"])
def test_a_large_networks_batch_fits_12_gb(name):
    settings = Composer().settings([f"model={name}"])
    node, [view] = settings.model["network"], Model.of(settings.model).views
    kept = {}

    def keep(tensor):
        storage = tensor.untyped_storage()
        kept[id(storage)] = storage
        return tensor

    network = instantiate(node, num_classes=3).to("meta")
    # Evened-out batches of two can hold three.
    clips = torch.empty(max(3, settings.trainer.batch_size), 3, view.frames, view.size, view.size, device="meta")
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        network(clips)
    with_gradients_and_adam = 4 * sum(weight.nbytes for weight in network.parameters())
    # A quarter of the card may hold the dataset.
    assert 2**32 < sum(storage.nbytes() for storage in kept.values()) + with_gradients_and_adam < 9 * 2**30
    assert Composer().settings([f"model={name}", "trainer.batch_size=32"]).trainer.batch_size == 32
