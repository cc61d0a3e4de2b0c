"""Small screenshots of scenes, and a page whose picture is known."""

import subprocess

import numpy as np

SMALL = ("--headless", "--size", "64x64", "--validate")
# A page of the default size fills this camera's picture exactly.
FROM_ABOVE = "[camera]\nposition = [0, 0, 1]\nlook_at = [0, 0, 0]\nup = [0, 1, 0]\nfov_degrees = 90\n"
RED_GREEN_BLUE_BLACK = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 0, 0]]], np.uint8)
QUARTERS = RED_GREEN_BLUE_BLACK.repeat(8, axis=0).repeat(8, axis=1)


def read_picture(path):
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
    return np.frombuffer(raw, np.uint8).reshape(64, 64, 3).astype(int)


def lit_quarters(picture):
    """The tone map takes a full primary to about 220, and lifts the other two to 100 at most."""
    return 255 * (picture[16::32, 16::32] > 160)
