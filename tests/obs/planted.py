"""Reads what planted_producer publishes, from pictures and sound that came through OBS."""

import numpy as np

# The first seven of its patches. The sixth is white at half alpha, and OBS blends in linear light.
SOLID = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128), (200, 100, 50)]
PATCHES = [*((*color, 255) for color in SOLID), (255, 255, 255, 128), (0, 0, 0, 0)]
PATCHES_ON_BLACK = [*SOLID, (188, 188, 188), (0, 0, 0)]


def patches(pictures):
    """Frame, patch, channel."""
    height, width = pictures.shape[1:3]
    return pictures[:, height // 2, width // 16 :: width // 8].astype(int)


def numbers(pictures):
    """Each frame's number. It fails unless every row of both bands has the same one."""
    height, width = pictures.shape[1:3]
    rows = np.r_[: height // 3 - 2, 2 * height // 3 + 2 : height]
    bits = pictures[:, rows][:, :, width // 32 :: width // 16, 1] > 128
    found = bits @ (1 << np.arange(16))
    assert (found == found[:, :1]).all(), "a frame is torn"
    return found[:, 0]


def flash_errors_s(pictures, times_s, mix, start_s, rate, fps=30):
    """How much later than its click each flash is, where the frame that begins the flash came through."""
    loud = np.flatnonzero(mix > 0.4)
    clicks_s = start_s + loud[np.diff(loud, prepend=-rate) > 100] / rate
    found = numbers(pictures)
    first = np.flatnonzero((found[1:] % (fps // 2) == 0) & (np.diff(found) > 0)) + 1
    assert (patches(pictures)[first, 7, :3] > 200).all()
    heard = [time_s for time_s in times_s[first] if start_s + 0.1 < time_s < start_s + len(mix) / rate - 0.1]
    return np.array([min(time_s - clicks_s, key=abs) for time_s in heard])


def lag(first, second):
    """In samples, by the peak of their correlation."""
    size = 2 * len(first)
    correlation = np.fft.irfft(np.fft.rfft(second, size) * np.fft.rfft(first, size).conj())
    assert correlation.max() > 0.5 * np.linalg.norm(first) * np.linalg.norm(second) > 0
    return (int(correlation.argmax()) + len(first)) % size - len(first)


def tone_residue(samples, rate):
    """Each sample's distance from where its neighbours put a tone of 997 Hz. A slip of one sample makes it 0.06."""
    return np.abs(samples[2:] + samples[:-2] - 2 * np.cos(2 * np.pi * 997 / rate) * samples[1:-1])
