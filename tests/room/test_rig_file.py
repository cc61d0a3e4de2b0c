"""What is wrong with a rig is named with its line, before anything is written."""

import numpy as np
import pytest

from tests.room.rigs import Recording

HEAD = 'format = 1\npace = "fastest"\n'
MIC = '[[source]]\nname = "a"\nkind = "simulated"\n'

REFUSALS = [
    ("format = 1\n", ":1: the rig has no [[source]]"),
    (HEAD + MIC + "positon = [0, 0, 0]\n", ":6: unknown key 'positon'; did you mean 'position'?"),
    (HEAD + MIC + MIC.replace('"a"', '"A"'), ":7: two sources are named 'A'"),
    (HEAD + MIC.replace('"a"', '"../a"'), ":4: '../a' cannot name a file"),
    (HEAD + MIC.replace('"a"', '"Mix"'), ":4: 'Mix' cannot name a file"),
    (HEAD + MIC.replace("simulated", "simualted"), ":5: unknown kind 'simualted'; did you mean 'simulated'?"),
    (HEAD + 'reference = "b"\n' + MIC, ":3: no source is named 'b'; did you mean 'a'?"),
    ('format = 1\nreference = "a"\n' + MIC.replace("simulated", "phone"), ":2: the reference must have sound"),
    (HEAD + MIC + 'shows = ["b"]\n', ":6: no source is named 'b'"),
    (HEAD + MIC + "channels = [1, 2]\npositions = [[0, 0, 0]]\n", ":7: 'positions' needs one position for each"),
    (HEAD + MIC + "channel = 0\n", ":6: a rig counts channels from 1"),
    (HEAD + MIC + "channels = [0, 1]\n", ":6: a rig counts channels from 1"),
    (HEAD + MIC + "channel = 33\n", ":6: a channel is a whole number from 1 to 32"),
    (HEAD + MIC + '[timing]\nmode = "active"\n', ":7: calls need a [[loudspeaker]]"),
    (HEAD + "delay_ms = 6000\n" + MIC, ":3: 'delay_ms' must be shorter than 'window_s'"),
    (HEAD + "delay_ms = 20\n" + MIC + "channels = [1, 2]\nseparate = true\n", "needs a 'delay_ms' of"),
    (HEAD + MIC + "[mix]\ncorrect = true\n", "run 'fieldloom calibrate"),
    (HEAD + MIC.replace('kind = "simulated"', 'file = "a.wav"'), ':5: to play a file, add kind = "file"'),
    (HEAD + MIC.replace("simulated", "file") + 'file = "none.wav"\n', ":6: there is no"),
    (HEAD + MIC.replace("simulated", "file") + 'file = "rig.toml"\n', "rig.toml"),
    (HEAD + MIC.replace("simulated", "stream") + 'url = "file:a"\n', ":6: 'url' must begin with srt://"),
    (HEAD + MIC.replace("simulated", "stream") + 'url = "rtp://a:1"\nfile = "rig.toml"\n', ":6: give 'url' or 'file'"),
    (HEAD + MIC.replace("simulated", "microphone"), ":2: only files and simulated sources"),
    (HEAD + "".join(MIC.replace('"a"', f'"a{n}"') for n in range(65)), "at most 64 sources"),
]


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_bad_rig_is_refused(fieldloom, tmp_path, text, message):
    (tmp_path / "rig.toml").write_text(text)
    done = fieldloom("room", tmp_path / "rig.toml", "--no-video", "--seconds", 1, "--out", tmp_path / "out", expect=2)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_rig_as_other_editors_save_it_gives_the_same_sound(fieldloom, tmp_path):
    text = HEAD + "delay_ms = 50\n" + MIC.replace('"a"', '"Jiří 1"') + "[simulation]\ntalkers = [[0, 0, 1]]\n"
    (tmp_path / "plain.toml").write_text(text)
    (tmp_path / "SAVED.TOML").write_bytes(text.replace("50", "50.0").replace("\n", "\r\n").encode("utf-8-sig"))
    for name in ("plain.toml", "SAVED.TOML"):
        fieldloom("room", "--no-video", "--seconds", "0:01", "--out", tmp_path / name[:5], tmp_path / name)
    assert np.array_equal(*(Recording(tmp_path / name).stem("Jiří 1") for name in ("plain", "SAVED")))
