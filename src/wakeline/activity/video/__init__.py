"""From a video, or a file of detections, to repaired tracks."""
