import actionbench
from tests.pretrained import save_hub_model

# 16 patches of 8x8 and a class token, 16 wide: the embedding, four projections, attention and an MLP of 64.
IMAGE_FLOPS = 2 * (16 * 192 * 16 + 4 * 17 * 16 * 16 + 2 * 17 * 17 * 16 + 2 * 17 * 16 * 64)


def test_cost_includes_the_frozen_backbone_once(project):
    backbone = save_hub_model(project.folder / "backbone", "dinov2")
    weights = sum(weight.numel() for weight in backbone.parameters())
    settings = f"model.backbone={project.folder / 'backbone'}", "model.backbone_size=32", "model.backbone_frames=3"
    project.run("model=dinov2,frozen_lstm", *settings, "fold=0")
    probe, head = (project.record(project.records(model=name)[0]) for name in ("dinov2", "frozen_lstm"))
    assert (probe["parameters"], probe["flops"]) == (weights, 3 * IMAGE_FLOPS)

    alone = actionbench.load(project.records(model="frozen_lstm")[0]).recognizer
    assert (head["parameters"], head["flops"]) == (weights + alone.parameter_count(), 3 * IMAGE_FLOPS + alone.flops())
