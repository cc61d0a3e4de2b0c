"""Who says what and when in a generated shoot: dry sound for each talker, and the truth about it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import signal

from tests.sync.make_takes import RATE, load, rms, sound_files

SPEECH = Path("/usr/share/games/fillets-ng/sound")
FIRST_WORD_S = 4.0  # every device is rolling by then
GUEST_SHARE = 0.1


@dataclass
class Event:
    talker: int
    start_s: float
    end_s: float


@dataclass
class Conversation:
    dry: list[np.ndarray]  # one for each talker; sample 0 is second 0
    turns: list[Event] = field(default_factory=list)  # two that overlap are crosstalk
    coughs: list[Event] = field(default_factory=list)

    def speaking(self, times: np.ndarray) -> np.ndarray:
        """Whether each talker (rows) has the floor at each time (columns)."""
        active = np.zeros((len(self.dry), len(times)), bool)
        for turn in self.turns:
            active[turn.talker] |= (times >= turn.start_s) & (times < turn.end_s)
        return active

    def solos(self) -> list[Event]:
        """The turns that overlap no other."""
        return [t for t in self.turns if sum(o.start_s < t.end_s and t.start_s < o.end_s for o in self.turns) == 1]


def utterances(talker: int, rng: np.random.Generator):
    """Endless sentences of one voice, cut close and at unit level. Beyond the two actors, voices are retuned."""
    files = [p for p in sound_files(SPEECH) if p.parent.name == "cs" and ("-m-", "-v-")[talker % 2] in p.name]
    files = files[talker // 2 :: 3]
    while True:
        stretch = (100, 112, 90)[talker // 2] + int(rng.integers(-3, 4))  # so that no pass repeats another
        for index in rng.permutation(len(files)):
            x = signal.resample_poly(load(files[index]), stretch, 100).astype(np.float32)
            loud = np.flatnonzero(np.abs(x) > 0.3)
            x = x[max(0, loud[0] - RATE // 100) : loud[-1] + RATE // 50]
            if 0.8 * RATE < len(x) < 5 * RATE:
                yield x * signal.windows.tukey(len(x), 0.01).astype(np.float32) / rms(x)


def cough(rng: np.random.Generator) -> np.ndarray:
    """One to three bursts of breath, louder than speech."""
    t = np.arange(int(rng.uniform(0.25, 0.45) * RATE)) / RATE
    band = signal.butter(2, [rng.uniform(200, 400), rng.uniform(1500, 3500)], "bandpass", fs=RATE, output="sos")
    envelope = np.tile(np.minimum(t / 0.01, 1) * np.exp(-3.5 * t / t[-1]), rng.integers(1, 4))
    x = signal.sosfilt(band, rng.normal(size=len(envelope))) * envelope
    return 1.5 * x / rms(x)


def converse(
    seconds: float, locals_: int, guest: bool, crosstalk: bool, coughs: bool, rng: np.random.Generator
) -> Conversation:
    """Turns of 4 to 12 s among the people in the room. A guest is the last talker, and has a tenth of the time."""
    count = locals_ + guest
    talk = Conversation([np.zeros(int(seconds * RATE), np.float32) for _ in range(count)])
    voices = [utterances(talker, rng) for talker in range(count)]
    last_word_s = seconds - 2

    def speak(talker: int, start_s: float, at_least_s: float) -> float:
        at, end = int(start_s * RATE), 0
        while at < min(start_s + at_least_s, last_word_s - 0.8) * RATE:
            x = next(voices[talker])[: int(last_word_s * RATE) - at]
            end = at + len(x)
            talk.dry[talker][at:end] += x * rng.uniform(0.8, 1.2)
            at = end + int(rng.uniform(0.1, 0.5) * RATE)
        talk.turns.append(Event(talker, start_s, end / RATE))
        return end / RATE

    at_s, talker, local_turns = FIRST_WORD_S, int(rng.integers(locals_)), 0
    while at_s < last_word_s - 2:
        talker = (talker + 1) % locals_
        local_turns += 1
        if crosstalk and locals_ > 1 and local_turns % 7 == 4:
            at_s = max(speak(talker, at_s, 3), speak((talker + 1) % locals_, at_s + 0.2, 3))
        else:
            at_s = speak(talker, at_s, rng.uniform(4, 8))
        at_s += rng.uniform(0.2, 0.7)
        guest_s = sum(t.end_s - t.start_s for t in talk.turns if t.talker == locals_)
        if guest and guest_s < GUEST_SHARE * at_s - 1 and at_s < last_word_s - 2:
            at_s = speak(locals_, at_s, 2.5) + rng.uniform(0.2, 0.7)

    for turn in talk.solos()[::2] if coughs and locals_ > 1 else []:
        if turn.end_s - turn.start_s > 4:
            x, listener = cough(rng), (turn.talker + 1) % locals_
            at = int(rng.uniform(turn.start_s + 1.2, turn.end_s - 2.6) * RATE)
            talk.dry[listener][at : at + len(x)] += x
            talk.coughs.append(Event(listener, at / RATE, (at + len(x)) / RATE))
    return talk
