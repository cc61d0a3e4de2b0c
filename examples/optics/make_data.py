"""Writes data/hot_air.npy, the refractive indices of mirage.toml. Run it with /usr/bin/python3."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PAGES, ROWS, COLUMNS = 8, 48, 80


def hot_air() -> NDArray[np.float32]:
    """A layer whose depth wavers from place to place. Its top, and the air above, have the index 1."""
    height = np.linspace(0, 1, PAGES)[:, None, None]
    wavering = np.random.default_rng(3).normal(size=(ROWS, COLUMNS)).clip(-2, 2)
    heat = np.exp(-5 * height * (1 + 0.3 * wavering)) * (1 - height)
    return np.asarray(1 - 4.5e-4 * heat, np.float32)


if __name__ == "__main__":
    np.save(Path(__file__).parent / "data" / "hot_air.npy", hot_air())
