"""When a picture or a video was taken: one model, and a reader for each source."""
