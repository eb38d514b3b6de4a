"""Small stand-ins for published weights, saved as their libraries save them."""

import torch

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}


def save_hub_model(folder, kind):
    import transformers

    if kind == "dinov2":
        model = transformers.Dinov2Model(transformers.Dinov2Config(**SMALL))
    else:
        config = getattr(transformers, f"{kind}Config")(**SMALL, intermediate_size=32, num_frames=4, num_labels=400)
        model = transformers.AutoModelForVideoClassification.from_config(config)
    model.save_pretrained(folder)
    statistics = {"image_mean": [0.2, 0.4, 0.6], "image_std": [0.3, 0.2, 0.1]}
    transformers.VideoMAEImageProcessor(crop_size={"height": 32, "width": 32}, **statistics).save_pretrained(folder)
    return model.eval()


def save_published(file, name):
    """With the library's own architecture and its own number of classes."""
    if name.startswith(("x3d", "slowfast")):
        from pytorchvideo.models import hub

        model = getattr(hub, name)()
        torch.save({"model_state": model.state_dict(), "epoch": 300}, file)
        return model.eval()
    import timm
    from torchvision import models

    model = models.get_model(name) if name in models.list_models(models.video) else timm.create_model(name)
    torch.save(model.state_dict(), file)
    return model.eval()
