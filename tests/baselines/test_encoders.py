"""Video and vision-language encoders give what their library's own forward pass gives."""

import numpy as np
import pytest
import timm
import torch
import transformers

from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.last_blocks import FrozenBlocks, LastBlocks
from actionbench.baselines.video.zero_shot import words
from tests.pretrained import save_hub_model, save_published

PICTURES = np.random.default_rng(0).integers(256, size=(4, 32, 32, 3), dtype=np.uint8)
SENTENCES = ["up", "a person moves down"]


def processed(folder, pictures=PICTURES):
    kind = "AutoVideoProcessor" if (folder / "video_preprocessor_config.json").exists() else "AutoImageProcessor"
    processor = getattr(transformers, kind).from_pretrained(folder)
    options = {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
    return processor(list(pictures), **options)[processor.model_input_names[0]]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("kind", ["clip", "siglip", "xclip"])
@torch.no_grad()
def test_frames_and_sentences_are_embedded_as_the_library_does(tmp_path, kind):
    theirs, ours = save_hub_model(tmp_path, kind), FrozenEncoder(str(tmp_path), precision="fp32")
    padding = {"padding": "max_length", "max_length": 16} if kind == "siglip" else {"padding": True}
    tokens = transformers.AutoTokenizer.from_pretrained(tmp_path)(SENTENCES, return_tensors="pt", **padding)
    output, (summaries, maps) = theirs(tokens["input_ids"], processed(tmp_path)), ours(PICTURES)
    assert maps.shape == (4, 4, 4, 16)
    if kind == "xclip":
        assert np.allclose(unit(summaries.mean(axis=0)), output.video_embeds[0], atol=1e-5)
        assert np.allclose(ours.embed_text(SENTENCES), theirs.get_text_features(**tokens).pooler_output, atol=1e-5)
    else:
        assert np.allclose(unit(summaries), output.image_embeds, atol=1e-5)
        assert np.allclose(unit(ours.embed_text(SENTENCES)), output.text_embeds, atol=1e-5)
    assert 0 < ours.cost(4, 32)[0] < theirs.num_parameters() - theirs.text_model.num_parameters()


@pytest.mark.parametrize("kind", ["vjepa2", "VideoMAE", "Timesformer", "Vivit"])
@torch.no_grad()
def test_a_video_encoders_tokens_are_put_in_their_places(tmp_path, kind):
    theirs = save_hub_model(tmp_path, kind).base_model
    maps = FrozenEncoder(str(tmp_path), precision="fp32")(PICTURES)[1]
    tokens = theirs(processed(tmp_path)).last_hidden_state[0]
    row, column = 2, 1
    places = {"Timesformer": 1 + (4 * row + column) * 4 + 3, "Vivit": 1 + 16 + 4 * row + column}
    assert np.allclose(maps[3, row, column], tokens[places.get(kind, 16 + 4 * row + column)], atol=1e-4)


@torch.no_grad()
def test_vjepa2_on_smaller_frames_is_the_library_set_to_that_size(tmp_path):
    save_hub_model(tmp_path, "vjepa2")
    small = np.ascontiguousarray(PICTURES[:, :16, :16])
    found = FrozenEncoder(str(tmp_path), precision="fp32")(small)[1][::2].reshape(8, -1)
    for crop_size, is_right in ((16, True), (32, False)):
        theirs = transformers.AutoModel.from_pretrained(tmp_path, crop_size=crop_size)
        assert np.allclose(found, theirs.get_vision_features(processed(tmp_path, small))[0], atol=1e-5) == is_right


def test_timm_takes_a_hub_name():
    images = PICTURES.repeat(2, axis=1).repeat(2, axis=2)
    by_hub, by_name = FrozenEncoder("hf-hub:timm/resnet18.a1_in1k"), FrozenEncoder("resnet18.a1_in1k")
    assert np.array_equal(by_hub(images)[0], by_name(images)[0])
    assert by_hub.revision(by_hub.name) == by_name.revision(by_name.name)


@pytest.mark.parametrize("kind", ["dinov2", "siglip", "xclip", "vjepa2", "VideoMAE", "timm"])
def test_frozen_and_last_blocks_together_are_the_whole_backbone(tmp_path, kind):
    name, file, pictures = str(tmp_path), None, PICTURES
    if kind == "timm":
        save_published(file := str(tmp_path / "weights.pth"), name := "test_vit")
        side = timm.get_pretrained_cfg(name).input_size[-1] // 32
        pictures = PICTURES.repeat(side, axis=1).repeat(side, axis=2)
    else:
        save_hub_model(tmp_path, kind, layers=3)
    whole, frozen = FrozenEncoder(name, file, "fp32"), FrozenBlocks(name, file, "fp32", trained_blocks=2)
    last = LastBlocks(0, name, 2, 4, pictures.shape[1], file).eval()
    last.model.load()
    tokens = torch.tensor(np.stack([frozen.tokens(pictures), frozen.tokens(255 - pictures)])).float()
    summaries = last(tokens)
    assert np.allclose(summaries[1].detach(), whole(255 - pictures)[0], atol=0.01)
    assert not np.allclose(summaries[0].detach(), summaries[1].detach(), atol=0.01)
    summaries.square().sum().backward()
    assert all((weight.grad is not None) == weight.requires_grad for weight in last.parameters())
    assert 0 < frozen.cost(4, pictures.shape[1])[1] < whole.cost(4, pictures.shape[1])[1]


def test_class_names_become_words():
    names = ["GolfSwing", "shoot_ball", "03-jump-shot", "NBADunk", "playing guitar", "3 pointer", "Über_Wurf"]
    expected = ["golf swing", "shoot ball", "jump shot", "nba dunk", "playing guitar", "3 pointer", "über wurf"]
    assert list(map(words, names)) == expected
