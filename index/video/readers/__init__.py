"""Account for all that a video's container holds beside its packets.

A row in `containers/videos.py` names its module here, which has `read(movie, header)`.
"""
