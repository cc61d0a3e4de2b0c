"""What the cameras of a generated shoot see: simple figures who move as they speak and fidget as they listen."""

import numpy as np
from scipy import ndimage

from tests.shoots.conversation import Conversation
from tests.sync.make_takes import RATE

WIDTH, HEIGHT = 160, 90
POSE_RATE = 50
# Each camera's wall has its own colour, so the top edge of a program frame tells which camera is on.
WALLS = [(170, 60, 60), (60, 150, 70), (60, 80, 180), (170, 150, 50), (140, 60, 160), (50, 150, 160)]
SKIN, SHIRT, MOUTH = (225, 180, 150), (40, 40, 50), (70, 20, 20)


def poses(talk: Conversation, talker: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of head x, head y, hand x, hand y and mouth opening, POSE_RATE a second."""
    dry = talk.dry[talker]
    hop = RATE // POSE_RATE
    voice = np.abs(dry[: len(dry) // hop * hop]).reshape(-1, hop).mean(axis=1)
    times = np.arange(len(voice)) / POSE_RATE

    def wander(smooth_s: float) -> np.ndarray:
        x = ndimage.gaussian_filter1d(rng.normal(size=len(times)), smooth_s * POSE_RATE)
        return x / x.std()

    fidgeting = wander(0.5) > 0.9  # a fifth of the time
    liveliness = np.maximum(talk.speaking(times)[talker] * rng.uniform(0.8, 1.2), 0.15 + 0.6 * fidgeting)
    liveliness = ndimage.gaussian_filter1d(liveliness, 0.15 * POSE_RATE)
    limbs = [reach * liveliness * wander(0.15) for reach in (0.025, 0.015, 0.06, 0.05)]
    return np.column_stack([*limbs, np.minimum(voice, 1)])


def paint(frame: np.ndarray, x: float, y: float, width: float, height: float, colour: tuple[int, ...]) -> None:
    """A box about (x, y), in picture heights, whose edges move by less than a pixel too."""

    def coverage(middle: float, size: float, pixels: int) -> tuple[slice, np.ndarray]:
        low, high = (middle - size / 2) * HEIGHT, (middle + size / 2) * HEIGHT
        first, end = (min(max(edge, 0), pixels) for edge in (int(low), int(high) + 1))
        edges = np.arange(first, end, dtype=np.float32)
        return slice(first, end), np.maximum(np.minimum(edges + 1, high) - np.maximum(edges, low), 0)

    (rows, down), (columns, across) = coverage(y, height, HEIGHT), coverage(x, width, WIDTH)
    part = frame[rows, columns]
    part += (np.float32(colour) - part) * np.outer(down, across)[..., None]


def frames(wall: int, people: list[np.ndarray], times: np.ndarray, flashes: set[int]):
    """RGB frames of `people` side by side at `times`. Those whose numbers are in `flashes` are white."""
    scale = min(1, 1.3 / len(people))
    for number, time in enumerate(times):
        frame = np.empty((HEIGHT, WIDTH, 3), np.float32)
        frame[:] = np.tile(np.float32(WALLS[wall]), (WIDTH, 1))
        for seat, person in enumerate(people):
            head_x, head_y, hand_x, hand_y, mouth = person[min(int(time * POSE_RATE), len(person) - 1)]
            middle = (seat + 0.5) / len(people) * WIDTH / HEIGHT
            for x, y, width, height, colour in [
                (head_x / 2, 0.2, 0.55, 0.45, SHIRT),
                (head_x, 0.57 + head_y, 0.26, 0.32, SKIN),
                (head_x, 0.48 + head_y, 0.1, 0.01 + 0.04 * mouth, MOUTH),
                (0.16 + hand_x, 0.18 + hand_y, 0.1, 0.1, SKIN),
            ]:
                paint(frame, middle + x * scale, 1 - y * scale, width * scale, height * scale, colour)
        if number in flashes:
            frame[:] = 255
        yield frame.astype(np.uint8).tobytes()
