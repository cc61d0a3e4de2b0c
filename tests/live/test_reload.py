"""Swapping client modules in a running host."""

import random
import signal
import subprocess
import time
from pathlib import Path

import msgpack
import pytest

from tests.live.hosts import build_modules, save, until

# One build stands for many modules: each copy gets its own mode and number written over the marker.
CLIENT = """#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <unistd.h>
#include "fieldloom/sdk/client.hpp"
using namespace fieldloom;
char marker[] = "mode:...........";
bool is(const char* mode) { return std::strncmp(marker + 5, mode, std::strlen(mode)) == 0; }
int* volatile nowhere = nullptr;
int descend(int depth) { return *static_cast<volatile char*>(marker) ? descend(depth + 1) + depth : 0; }
struct Client {
    int turns = 0;
    std::vector<char> ballast = std::vector<char>(1 << 20, 1);
    explicit Client(sdk::Setup& setup) {
        setup.documents.declare({.type = "tally", .fields = {{"turns", 0}, {"by", ""}, {"note", ""}}});
        if (is("no-start")) throw std::runtime_error("not today");
    }
    ~Client() { if (is("no-stop")) std::abort(); }
    void frame(sdk::Turn& turn) {
        const bool good = is("good") || is("late") && ++turns < 20;
        turn.documents.put("tally", {{"turns", good ? turn.documents["tally"]["turns"].integer() + 1 : -1}});
        turn.documents.put("tally", {{"by", std::to_string(std::atoi(marker + 9))}});
        if (is("throw") || is("late") && !good) throw 7;
        if (is("crash") && ++turns == 3) *nowhere = 1;
        if (is("recurse")) descend(0);
        if (is("hang")) pause();
        if (is("stuck") && ++turns == 20 && write(2, "stuck\\n", 6)) for (;;) pause();
        if (is("exit")) std::exit(0);
        if (is("claim")) turn.frame.claims.push_back({.id = "flat", .size = {1, 0, 1}});
        if (is("noise")) turn.sound[0] = NAN;
        if (is("spoil")) turn.documents.put("camera", {{"yaw", NAN}});
    }
};
FIELDLOOM_CLIENT(Client)
"""
FAULTS = {
    "no-start": "could not start: it threw: not today",
    "no-stop": "crashed with SIGABRT in the client's destructor",
    "throw": "threw something",
    "crash": "crashed with SIGSEGV in the client's frame, at ",
    "recurse": "crashed with SIGSEGV in the client's frame",
    "hang": "hung in the client's frame",
    "exit": "called exit() in the client's frame, at ",
    "claim": "made the invalid claim 'flat'",
    "noise": "made sound that is not finite",
    "spoil": "threw: 'yaw' must be a finite number",
    "bare": "lacks the symbols",
    "future": "has contract version 99",
    "cut short": "",
    "text": "cannot be loaded",
}


@pytest.fixture(scope="module")
def module_of(program, tmp_path_factory):
    future = 'extern "C" [[gnu::visibility("default")]] const int fieldloom_contract_version = 99;'
    built = build_modules(program, tmp_path_factory.mktemp("modules"), {"client": CLIENT, "bare": "", "future": future})
    whole = {name: path.read_bytes() for name, path in built.items()}
    whole |= {"cut short": whole["client"][:20000], "text": b"no module"}
    return lambda mode: whole.get(mode) or whole["client"].replace(b"mode:" + b"." * 11, f"mode:{mode:11}".encode())


@pytest.fixture
def running(start, module_of, tmp_path):
    path = tmp_path / "client.so"
    save(path, module_of("good0"))
    host = start("run", path, "--headless", "--size", "16x16", "--fps", 100, "--state", tmp_path / "s")
    peer = host.observe()
    peer.ask("put", key="camera", fields={"yaw": 31.5, "target": [1, 0, 2]})
    peer.ask("put", key="tally", fields={"note": "kept"})
    peer.catch_up()
    return host, peer, path


def assert_nothing_lost(peer, by):
    """Each frame that the host has drawn was counted once, by a good module."""
    peer.catch_up(1)
    tally, camera = peer.documents["tally"], peer.documents["camera"]
    assert (tally["turns"], tally["by"], tally["note"]) == (peer.telemetry["frame"], str(by), "kept")
    assert (camera["yaw"], camera["target"]) == (31.5, [1, 0, 2])


def test_every_kind_of_broken_module_leaves_the_old_one_running(running, module_of):
    host, peer, path = running
    for mode, reason in FAULTS.items():
        peer.until_more("refusals", lambda mode=mode: save(path, module_of(mode)))
        assert f"refused: it {reason}" in host.log.splitlines()[-1], mode
        assert_nothing_lost(peer, by=0)
        assert "refused" in peer.telemetry["problem"]
    crash_line = CLIENT[: CLIENT.index("*nowhere = 1")].count("\n") + 1
    assert f"client.cpp:{crash_line}\n" in host.log

    peer.until_more("loads", lambda: path.write_bytes(module_of("good1")))  # In place, as cp does.
    assert_nothing_lost(peer, by=1)
    assert peer.telemetry["problem"] == ""
    assert host.stop() == 0


def test_a_later_throw_halts_the_client_and_keeps_nothing_of_that_frame(running, module_of):
    host, peer, path = running
    save(path, module_of("late1"))
    peer.until(lambda: "halted" in peer.telemetry["problem"])
    halted_at = peer.documents["tally"]["turns"]
    assert halted_at >= 19
    peer.until_more("loads", lambda: save(path, module_of("good2")))
    peer.until(lambda: peer.documents["tally"]["turns"] > halted_at)
    assert host.stop() == 0


def test_a_second_interrupt_ends_a_run_whose_client_hangs(running, module_of, tmp_path):
    host, _, path = running
    save(path, module_of("stuck"))
    host.expect("stuck\n")

    def interrupt():
        host.process.send_signal(signal.SIGINT)
        try:
            return host.process.wait(0.4)
        except subprocess.TimeoutExpired:
            return None

    assert until(interrupt, "the host to end") == -signal.SIGINT
    assert msgpack.unpackb((tmp_path / "s").read_bytes())["documents"]["camera"]["yaw"] == 31.5


def usage_of(process_id):
    """Kilobytes in memory, descriptors, and mappings of modules."""
    folder = Path(f"/proc/{process_id}")
    resident_kb = 4 * int((folder / "statm").read_text().split()[1])
    # A save holds a descriptor until the disk answers, so the count is watched across several saves.
    counts = []
    for _ in range(200):
        counts.append(len(list((folder / "fd").iterdir())))
        time.sleep(0.003)
    return resident_kb, min(counts), (folder / "maps").read_text().count(".so (deleted)")


@pytest.mark.parametrize("reloads", [20, pytest.param(500, marks=pytest.mark.soak)])
def test_reloads_lose_no_state_and_grow_nothing(running, module_of, tmp_path, reloads):
    host, peer, path = running
    chance = random.Random(4)
    quick_faults = [mode for mode in FAULTS if mode != "hang"]
    for number in range(-9, reloads + 1):
        if number % 3 == 0:
            mode = "hang" if number % 99 == 51 else chance.choice(quick_faults)
            peer.until_more("refusals", lambda mode=mode: save(path, module_of(mode)))
        peer.until_more("loads", lambda number=number: save(path, module_of(f"good{number}")))
        assert_nothing_lost(peer, by=number)
        if number == 0:
            before = usage_of(host.process.pid)
    after = usage_of(host.process.pid)
    print(f"kilobytes, descriptors and mappings: {before} before, {after} after")
    # The allocator may keep one client's megabyte or two; a leak would keep each.
    assert after[0] - before[0] < 2500
    assert after[1:] == before[1:]
    assert not list(tmp_path.glob("fieldloom-*.so"))
