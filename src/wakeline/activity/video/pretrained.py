"""Pretrained detectors, loaded through the transformers library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError, require
from wakeline.base.output import PathLike

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
#: Less confident boxes are not passed on. The tracker uses doubtful ones only to carry a track on.
LEAST_SCORE = 0.3
#: A box that overlaps a more confident one by this share of their union is a second name for one object.
SAME_OBJECT = 0.8
RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


class PretrainedDetector:
    """An object detector by its name on the Hugging Face hub, or from a folder. Its own code is never run."""

    def __init__(self, name: PathLike = DEFAULT_DETECTOR) -> None:
        self._torch, transformers, self._supervision = (
            require(module, "detector", "A pretrained detector")
            for module in ("torch", "transformers", "supervision")
        )
        try:
            with _quiet(transformers.logging):
                self._processor, self._model = _load(name, transformers)
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise WakelineError(
                f"Cannot load the detector {name}: {cause} "
                "Give the name or folder of an object-detection model for transformers."
            ) from error
        self._model.to("cuda" if self._torch.cuda.is_available() else "cpu").eval()
        self.types: dict[int, str] = self._model.config.id2label
        """The types that it can tell, by their number."""

    def __call__(self, image: np.ndarray) -> list[tuple[Any, ...]]:
        with self._torch.inference_mode():
            outputs = self._model(**self._processor(images=image, return_tensors="pt").to(self._model.device))
        (found,) = self._processor.post_process_object_detection(outputs, LEAST_SCORE, [image.shape[:2]])
        boxes, scores, labels = (found[column].cpu().numpy() for column in ("boxes", "scores", "labels"))
        kept = self._supervision.Detections(boxes, confidence=scores, class_id=labels)
        kept = kept.with_nms(threshold=SAME_OBJECT, class_agnostic=True)
        rows = zip(kept.xyxy, kept.confidence, kept.class_id, strict=True)
        return [(*box, score, self.types[label]) for box, score, label in rows]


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

    The two networks are the same, and timm would bring in torchvision, which must match torch's build.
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
