"""Kills, hangs and strangers on either side of a bus, and two clocks over a night."""

import json
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.live.hosts import until

KILLS = [pytest.param(4, marks=pytest.mark.slow), pytest.param(100, marks=pytest.mark.soak)]


def expect_no_leak(program, before, before_mb):
    until(lambda: program.holdings() == before, lambda: f"{before}, not {program.holdings()}")
    assert program.private_mb() < before_mb + 2


def steady_holdings(program):
    def look():
        first = program.holdings()
        time.sleep(0.6)
        return program.holdings() == first and first

    return until(look, "it to settle"), program.private_mb()


@pytest.mark.parametrize("kills", KILLS)
def test_obs_outlives_killed_producers_and_leaks_nothing(stage, libobs, kills):
    chance = random.Random(1)
    obs = libobs(size=(64, 48))
    obs.add_picture("images")
    obs.add_picture("memory", shared_memory=True)
    obs.add_sound("tone", "stem/tone", 0)

    def round_(width):
        producer = stage.producer(size=(width, 48), fps=60)
        for name in ("images", "memory"):
            until(lambda name=name: obs.ask(describe=name)["width"] == width, f"{name} to come back")
        time.sleep(chance.uniform(0, 0.05))
        producer.kill()

    for width in (32, 48):
        round_(width)
    obs.until_status("tone", "Waiting")
    before = steady_holdings(obs.program)
    for kill in range(kills):
        round_(64 + 16 * (kill % 2))
    expect_no_leak(obs.program, *before)
    stage.producer(size=(64, 48))
    obs.record_when(lambda each: each.pictures.any() and each.tracks[0].any(), "picture and sound")
    obs.close()
    assert sorted(path.name for path in Path(stage.env["XDG_RUNTIME_DIR"], "fieldloom").iterdir()) == [
        "program.bus",
        "program.lock",
    ]


@pytest.mark.parametrize("kills", KILLS)
def test_the_producer_and_a_bystander_outlive_killed_consumers(stage, kills):
    chance = random.Random(2)
    producer = stage.producer("texture", fps=60)
    bystander = stage.consumer()
    assert "shared GPU images" in bystander.line()

    def round_(number):
        consumer = stage.consumer(("images", "memory")[number % 2], ("check", "hang")[number // 2 % 2], fps=200)
        assert consumer.line().startswith(("picture", "holding"))
        time.sleep(chance.uniform(0, 0.02))
        consumer.kill()

    for number in range(2):
        round_(number)
    before = steady_holdings(producer)
    for number in range(kills):
        round_(number)
    expect_no_leak(producer, *before)
    seen = bystander.finish()
    assert seen["faults"] == 0 and seen["frames"] > kills
    assert producer.finish()["refused"] == 0


@pytest.mark.slow
def test_a_consumer_that_hangs_on_a_slot_loses_it_and_stalls_nobody(stage):
    producer = stage.producer("texture")
    bystander = stage.consumer()
    bystander.line()
    hanging = stage.consumer(mode="hang")
    assert hanging.line() == "holding"
    time.sleep(2)
    hanging.process.send_signal(signal.SIGCONT)
    assert hanging.line() == "discarded"
    seen = bystander.finish()
    receipt = producer.finish()
    (hung,) = (each for each in receipt["consumers"] if each["process"] == hanging.process.pid)
    assert (hung["revoked"], hung["discarded"], hung["copied"]) == (1, 1, 0)
    assert receipt["rings"][0]["producer_fence"] > hung["consumer_fence"] + 30
    assert seen["faults"] == 0 and seen["frames"] > 20


def welcome_for(user, folder):
    """What that user's process is sent when it connects. It starts inside the folder, past those above it."""
    read, write = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.chdir(folder)
            os.setuid(user)
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
                line.connect("program.bus")
                os.write(write, json.dumps(len(socket.recv_fds(line, 64, 1)[1])).encode())
        except PermissionError:
            os.write(write, b'"denied"')
        finally:
            os._exit(0)
    os.close(write)
    os.waitpid(child, 0)
    with os.fdopen(read) as answer:
        return json.load(answer)


@pytest.mark.slow
def test_another_users_process_cannot_attach(stage):
    """It needs root, to be that other user."""
    nobody = 65534
    producer = stage.producer("texture")
    folder = Path(stage.env["XDG_RUNTIME_DIR"], "fieldloom")
    until(lambda: "publishing" in producer.log, "the bus")
    assert welcome_for(os.getuid(), folder) == 1
    assert welcome_for(nobody, folder) == "denied"
    folder.chmod(0o755)
    (folder / "program.bus").chmod(0o777)
    assert welcome_for(nobody, folder) == 0, "also if its owner has opened the folder"
    assert producer.finish()["refused"] == 1


@pytest.mark.soak
def test_clocks_200_ppm_apart_stay_in_step_for_eight_hours(stage):
    command = [stage.tools / "obs_plugin_tests", "--gtest_also_run_disabled_tests", "--gtest_filter=*InEightHours"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    print(output)
    assert "[  PASSED  ] 1 test" in output


@pytest.mark.slow
def test_a_consumer_may_end_in_the_middle_of_a_copy(stage):
    stage.producer("texture", (1920, 1080), 60)
    for _ in range(8):
        consumer = stage.consumer("images", "trust", 1000)
        assert "shared GPU images" in consumer.line()
        assert consumer.finish()["frames"] > 0
