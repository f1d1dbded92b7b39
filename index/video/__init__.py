"""Videos: their frames, their coded data and all else that their files hold."""
