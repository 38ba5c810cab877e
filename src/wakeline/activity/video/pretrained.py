"""Pretrained detectors, loaded through the transformers library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wakeline.activity.video.detection import Detector
from wakeline.base.errors import WakelineError, require
from wakeline.base.output import PathLike

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
#: Less confident boxes are not passed on. The tracker uses doubtful ones only to carry a track on.
LEAST_SCORE = 0.3
#: A box that overlaps a more confident one by this share of their union is a second name for one object.
SAME_OBJECT = 0.8
RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def load_detector(name: PathLike = DEFAULT_DETECTOR) -> Detector:
    """An object detector by its name on the Hugging Face hub, or from a folder. Its own code is never run."""
    torch, transformers = (
        require(module, "detector", "A pretrained detector") for module in ("torch", "transformers")
    )
    supervision = require("supervision", "vision", "A pretrained detector")
    try:
        with _quiet(transformers.logging):
            processor, model = _load(name, transformers)
    except (OSError, ValueError, ImportError) as error:
        raise WakelineError(
            f"Cannot load the detector {name}: {str(error).strip().splitlines()[0]} "
            "Give the name or folder of an object-detection model for transformers."
        ) from error
    model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def detector(image: np.ndarray) -> list[tuple[Any, ...]]:
        with torch.inference_mode():
            outputs = model(**processor(images=image, return_tensors="pt").to(model.device))
        (found,) = processor.post_process_object_detection(outputs, LEAST_SCORE, [image.shape[:2]])
        boxes, scores, labels = (found[column].cpu().numpy() for column in ("boxes", "scores", "labels"))
        distinct = supervision.box_non_max_suppression(np.column_stack([boxes, scores]), SAME_OBJECT)
        return [
            (*boxes[i], scores[i], model.config.id2label[int(labels[i])]) for i in np.flatnonzero(distinct)
        ]

    return detector


def _load(name: PathLike, transformers: Any) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    key_mapping = _without_timm(config, transformers)
    model, loading = transformers.AutoModelForObjectDetection.from_pretrained(
        name, config=config, key_mapping=key_mapping, trust_remote_code=False, output_loading_info=True
    )
    if missing := loading["missing_keys"]:
        raise ValueError(f"it lacks weights such as {min(missing)}.")
    return processor, model


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Keep back the library's table of unused weights, which alarms and means nothing here."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _without_timm(config: Any, transformers: Any) -> dict[str, str] | None:
    """Give a DETR the library's own ResNet in place of timm's, and return how its weights are then named.

    The two networks are the same, and timm would bring in torchvision, which must match torch build for build.
    """
    backbone = getattr(config, "backbone_config", None)
    depths = RESNET_DEPTHS.get(getattr(backbone, "backbone", ""))
    if config.model_type != "detr" or depths is None or config.dilation:
        return None
    config.backbone_config = transformers.ResNetConfig(depths=depths, out_indices=[1, 2, 3, 4])
    names = {r"\.model\.conv1\.": ".model.embedder.embedder.convolution."}
    names[r"\.model\.bn1\."] = ".model.embedder.embedder.normalization."
    for stage in range(4):
        old, new = rf"\.layer{stage + 1}\.(\d+)\.", rf".encoder.stages.{stage}.layers.\1."
        for place, (short, long) in enumerate([("conv", "convolution"), ("bn", "normalization")]):
            names[rf"{old}downsample\.{place}\."] = f"{new}shortcut.{long}."
            names |= {rf"{old}{short}{layer + 1}\.": f"{new}layer.{layer}.{long}." for layer in range(3)}
    return names
