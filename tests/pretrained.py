"""Small stand-ins for published weights, saved as their libraries save them."""

import torch

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}


IMAGE_TEXT = {"clip": "CLIP", "siglip": "Siglip", "xclip": "XCLIP"}
WORDS = ["?", "<pad>", "a", "person", "moves", "up", "down", "grow", "<end>"]


def kind_of(backbone):
    return next((kind for kind in ("dinov2", "siglip", "vjepa2", "xclip") if kind in backbone), "VideoMAE")


def save_hub_model(folder, kind, layers=1):
    import transformers

    small = SMALL | {"num_hidden_layers": layers}
    if kind == "dinov2":
        model = transformers.Dinov2Model(transformers.Dinov2Config(**small))
    elif kind == "vjepa2":
        predictor = {"pred_hidden_size": 12, "pred_num_attention_heads": 2, "pred_num_hidden_layers": 1}
        config = transformers.VJEPA2Config(**small, **predictor, crop_size=32, frames_per_clip=4, initializer_range=0.2)
        model = transformers.VJEPA2Model(config)
    elif kind in IMAGE_TEXT:
        model = _image_text(folder, kind, small | {"intermediate_size": 32})
    else:
        config = getattr(transformers, f"{kind}Config")(**small, intermediate_size=32, num_frames=4, num_labels=400)
        config.tubelet_size = [2, 8, 8] if kind == "Vivit" else getattr(config, "tubelet_size", 1)
        model = transformers.AutoModelForVideoClassification.from_config(config)
    model.save_pretrained(folder)
    statistics = {"image_mean": [0.2, 0.4, 0.6], "image_std": [0.3, 0.2, 0.1]}
    processors = {"clip": "CLIPImageProcessor", "siglip": "CLIPImageProcessor", "vjepa2": "VJEPA2VideoProcessor"}
    processor = getattr(transformers, processors.get(kind, "VideoMAEImageProcessor"))
    processor(crop_size={"height": 32, "width": 32}, **statistics).save_pretrained(folder)
    return model.eval()


def _image_text(folder, kind, small):
    import tokenizers
    import transformers

    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    splitter.post_processor = tokenizers.processors.TemplateProcessing("$A <end>", special_tokens=[("<end>", 8)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, pad_token="<pad>").save_pretrained(folder)
    text = {key: value for key, value in small.items() if key not in ("image_size", "patch_size")}
    text |= {"vocab_size": 9, "max_position_embeddings": 16, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 8}
    frames = {"num_frames": 4, "mit_hidden_size": 8, "mit_intermediate_size": 16, "mit_num_attention_heads": 2}
    vision, projection = small | (frames if kind == "xclip" else {}), {} if kind == "siglip" else {"projection_dim": 8}
    config = getattr(transformers, f"{IMAGE_TEXT[kind]}Config")(text_config=text, vision_config=vision, **projection)
    return transformers.AutoModel.from_config(config)


def save_published(file, name):
    """With the library's own architecture and its own number of classes."""
    if name.startswith(("x3d", "slowfast")):
        from actionbench.baselines.video.zoo import pytorchvideo_family

        model = getattr(pytorchvideo_family(name), name)()
        torch.save({"model_state": model.state_dict(), "epoch": 300}, file)
        return model.eval()
    import timm
    from torchvision import models

    model = models.get_model(name) if name in models.list_models(models.video) else timm.create_model(name)
    torch.save(model.state_dict(), file)
    return model.eval()
