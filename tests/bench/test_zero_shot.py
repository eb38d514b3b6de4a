"""Classifying by the class names, alone and as the start of a probe."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import actionbench
from actionbench.baselines.video.text_probe import TextProbe
from actionbench.baselines.video.zero_shot import ZeroShot
from actionbench.datamodules.video import read_frames
from tests.pretrained import save_hub_model


@pytest.fixture(scope="module")
def clip_model(tmp_path_factory):
    torch.manual_seed(0)
    save_hub_model(folder := tmp_path_factory.mktemp("clip"), "clip")
    return folder


def test_a_list_of_classes_gives_what_a_run_on_the_dataset_does(project, clip_model):
    project.write("conf/model/by_name.yaml", f"defaults: [zero_shot, _self_]\nbackbone: {clip_model}\n")
    described = project.write("about.csv", "Label;Description\nUP;a person moves up\nUp;up\n")
    project.run("model=by_name")
    plain = project.predictions().set_index("sample_id").sort_index()
    project.run("model=by_name", f"model.descriptions_file={described}", "results_dir=described")
    recorded = project.predictions("described").set_index("sample_id").sort_index()
    assert not np.allclose(plain["p_up"], recorded["p_up"], atol=1e-3)

    file = project.clips / recorded.index[0]
    project.call("predict", "by_name", file, "--classes", "up, grow,down", "--descriptions", described, "-o", "l.csv")
    columns = ["p_down", "p_grow", "p_up"]
    assert np.allclose(pd.read_csv(project.folder / "l.csv")[columns], recorded[columns][:1], atol=1e-4)
    assert "needs its classes" in project.call("predict", "zero_shot", file, status=2)
    assert "'7' has no word" in project.call("predict", "by_name", file, "--classes", "7,up", status=2)

    described.write_text("label,description\nupp,a person moves up\n")
    output = project.call("predict", "by_name", file, "--classes", "up,down", "--descriptions", described, status=2)
    assert "line 2" in output and "Did you mean up" in output


@torch.no_grad()
def test_probabilities_are_the_librarys_own(project, clip_model, monkeypatch):
    config = f"defaults: [zero_shot, _self_]\nbackbone: {clip_model}\nrecognizer: {{templates: ['a person {{}}']}}\n"
    project.write("conf/model/by_name.yaml", config)
    monkeypatch.chdir(project.folder)
    picture = read_frames(next(project.clips.rglob("*.mp4")))[0][:32, :32]
    found = actionbench.load("by_name", classes=["MovesUp", "down"]).probabilities(np.stack([picture] * 4), rate=4)

    theirs = transformers.AutoModel.from_pretrained(clip_model)
    theirs.logit_scale.fill_(np.log(100))
    words = transformers.AutoTokenizer.from_pretrained(clip_model)(["a person moves up", "a person down"], padding=True)
    pixels = transformers.AutoImageProcessor.from_pretrained(clip_model)(picture, do_resize=False, return_tensors="pt")
    logits = theirs(torch.tensor(words["input_ids"]), pixels["pixel_values"]).logits_per_image[0]
    assert np.log(found["MovesUp"] / found["down"]) == pytest.approx(float(logits[0] - logits[1]), abs=0.5)


def accuracies(text_noise, per_class, seed):
    """Of the names alone, of the probe, and of a probe whose names are all alike, on 20 simulated classes."""
    rng, classes = np.random.default_rng(seed), [f"class {letter}" for letter in "abcdefghijklmnopqrst"]
    centres = rng.normal(size=(20, 64))
    texts = dict(zip(classes, centres + text_noise * rng.normal(size=(20, 64)), strict=True))
    train, test = np.arange(20 * per_class) % 20, np.arange(1000) % 20
    seen, unseen = (
        torch.tensor(20 + centres[labels] + 2.5 * rng.normal(size=(len(labels), 64))) for labels in (train, test)
    )
    data = SimpleNamespace(
        examples=lambda role: [([seen], np.arange(len(train)))],
        targets=lambda role: train[: None if role == "train" else 0],
    )
    told = SimpleNamespace(embed_text=lambda lines: np.stack([texts[line] - texts[line].mean() for line in lines]))
    untold = SimpleNamespace(embed_text=lambda lines: np.ones((len(lines), 64)))
    models = (
        ZeroShot(classes, [told], templates=["{}"]),
        *(TextProbe(classes, [one], [64], templates=["{}"]) for one in (told, untold)),
    )
    for model in models:
        model.fit(data, None, None)
    return [(model.predict_proba([[unseen]]).argmax(axis=1) == test).mean() for model in models]


def test_one_example_adds_to_good_names_and_bad_names_do_no_harm():
    names, both, examples = np.mean([accuracies(1, 1, seed) for seed in range(5)], axis=0)
    assert both > names > examples + 0.1
    names, both, examples = np.mean([accuracies(100, 8, seed) for seed in range(5)], axis=0)
    assert names < 0.1 and both > examples - 0.01 > 0.5
