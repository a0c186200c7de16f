"""From a block to detections of direction."""
