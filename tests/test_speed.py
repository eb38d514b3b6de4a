"""The speed benchmark's peers do the whole job. Nothing is timed here."""

import pytest

from tests.videos import ACTIONS

peers = pytest.importorskip("benchmarks.speed.peers", reason="decord has no wheel for this machine")


@pytest.mark.parametrize("library", ["decord", "pytorchvideo"])
def test_a_peer_loads_every_clip_once_at_the_networks_size(clips, library):
    labelled = [peers.Clip.readable(str(path), number) for number, path in enumerate(sorted(clips.rglob("*.mp4")))]
    batches = list(peers.as_inputs(peers.Peer(library, workers=0).loader(labelled, is_training=True)))
    assert sorted(label for _, labels in batches for label in labels.tolist()) == list(range(36))
    assert batches[0][0].shape == (16, 3, 16, 64, 64) and 0.1 < batches[0][0].std() < 2


def test_a_peer_learns(clips):
    labelled = [peers.Clip.readable(str(path), ACTIONS.index(path.parts[-3])) for path in sorted(clips.rglob("*.mp4"))]
    roles = {"train": labelled[::2], "val": labelled[1:4:2], "test": labelled[1::2]}
    assert peers.run_fold(peers.Peer("decord", workers=0), 1, roles, classes=3, epochs=14)[1] > 12
