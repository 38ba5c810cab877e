"""From a video, or a file of detections, to repaired tracks."""

from typing import TYPE_CHECKING

from wakeline.base.lazy import lazy_exports

if TYPE_CHECKING:
    from wakeline.activity.video.boxes import write_mot as write_mot
    from wakeline.activity.video.pipeline import track_video as track_video
    from wakeline.activity.video.pretrained import PretrainedDetector as PretrainedDetector
    from wakeline.activity.video.repair import repair_tracks as repair_tracks

_HOMES = {
    "PretrainedDetector": ".pretrained",
    "repair_tracks": ".repair",
    "track_video": ".pipeline",
    "write_mot": ".boxes",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
