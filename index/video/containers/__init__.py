"""Account for all that a video file holds beside its packets, a module for each container."""
