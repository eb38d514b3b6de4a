"""Which class reads a named backbone."""

from pathlib import Path

from actionbench.baselines.hub import load_from
from actionbench.baselines.pretrained import Expects, Pretrained
from actionbench.baselines.video.image_text import ImageText, XClip
from actionbench.baselines.video.images import TIMM_PREFIXES, HubImages, TimmImages
from actionbench.baselines.video.video_encoders import VideoEncoder, VJepa2

BY_ARCHITECTURE: dict[str, type[Pretrained]] = {
    **dict.fromkeys(("clip", "metaclip_2", "siglip"), ImageText),
    **dict.fromkeys(("timesformer", "videomae", "vivit"), VideoEncoder),
    "vjepa2": VJepa2,
    "xclip": XClip,
}


def backbone_type(name: str) -> type[Pretrained]:
    is_hubs = ("/" in name and not name.startswith(TIMM_PREFIXES)) or Path(name, "config.json").is_file()
    return BY_ARCHITECTURE.get(load_from(name, "AutoConfig").model_type, HubImages) if is_hubs else TimmImages


class HoldsBackbone:
    """Lets a config's views be fitted to the backbone that it names, before anything is built."""

    @staticmethod
    def expects(name: str) -> Expects:
        return backbone_type(name).expects(name)

    @staticmethod
    def revision(name: str) -> str | None:
        return backbone_type(name).revision(name)
