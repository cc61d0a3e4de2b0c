"""`fieldloom watch` and `stop`, with the real compiler."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.live.hosts import alive, save, until

SMALL = ("--headless", "--size", "32x32", "--fps", 30)
HOOK = "turn.glow = 0.15F;"

# Stands in for Vulkan's loader, and loses the device once a file appears.
LOSING_LOADER = """#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>
static PFN_vkGetDeviceProcAddr find;
static PFN_vkQueueSubmit submit;
static VkResult lossy(VkQueue queue, uint32_t count, const VkSubmitInfo* work, VkFence fence) {
    return unlink(getenv("LOSE_AT")) == 0 ? VK_ERROR_DEVICE_LOST : submit(queue, count, work, fence);
}
static PFN_vkVoidFunction of_device(VkDevice device, const char* name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)of_device;
    if (strcmp(name, "vkQueueSubmit") != 0) return find(device, name);
    submit = (PFN_vkQueueSubmit)find(device, name);
    return (PFN_vkVoidFunction)lossy;
}
PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
    void* loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW);
    PFN_vkVoidFunction real = ((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) return real;
    find = (PFN_vkGetDeviceProcAddr)real;
    return (PFN_vkVoidFunction)of_device;
}
"""


def with_code(source, code):
    assert HOOK in source
    return source.replace(HOOK, HOOK + code)


def labelled(source, label):
    return with_code(source, f'turn.documents.put("pebble", {{{{"label", "{label}"}}}});')


def home_of(tmp_path):
    (home,) = (tmp_path / "state/fieldloom").glob("*/headless")
    return home


def test_edits_reload_in_the_same_host_and_mistakes_cost_nothing(start, fieldloom, project, tmp_path):
    client = project / "client.cpp"
    source = client.read_text()
    watch = start("watch", project, *SMALL)
    watch.expect("running slot 1")
    peer = watch.observe()
    host = peer.telemetry["process"]
    peer.ask("put", key="camera", fields={"yaw": 12})

    save(client, labelled(source, "second").replace('{"shine"', '{"added", 3, 0, 9}, {"shine"'))
    watch.expect("reloaded slot 2")
    while (message := peer.receive())["type"] != "catalogue":
        pass
    assert "added" in message["schemas"][-1]["fields"]
    peer.catch_up()
    assert (peer.documents["pebble"]["label"], peer.documents["pebble"]["added"]) == ("second", 3)

    broken = with_code(source, "oops;")
    save(client, broken)
    watch.expect(r"client.cpp:\d+:\d+: error: .*oops(.|\n)*the build failed")
    peer.until(lambda: "oops" in peer.telemetry["problem"])
    save(client, broken)
    (project / ".client.cpp.swp").write_text("an editor's")
    save(project / "assets/pattern.png", (project / "assets/pattern.png").read_bytes())
    peer.catch_up(15)
    assert Path(f"/proc/{watch.process.pid}/task/{watch.process.pid}/children").read_text().split() == [str(host)]
    assert watch.log.count("the build failed") == 1

    # An old copy moved into place is older than the objects built since.
    save(tmp_path / "old.cpp", labelled(source, "third"))
    os.utime(tmp_path / "old.cpp", (0, 0))
    (tmp_path / "old.cpp").rename(client)
    watch.expect("reloaded slot 3")
    peer.catch_up()
    assert (peer.documents["pebble"]["label"], peer.telemetry["problem"]) == ("third", "")
    assert peer.telemetry["process"] == host

    pattern = (project / "assets/pattern.png").read_bytes()
    save(project / "assets/pattern.png", pattern[:40])
    watch.expect("slot 4 is refused: .*pattern.png")
    peer.catch_up()
    for slot in (5, 6):
        save(project / "assets/pattern.png", pattern + bytes(slot))
        watch.expect(f"running slot {slot}")
    peer = watch.observe()
    assert peer.telemetry["process"] != host
    assert peer.documents["camera"]["yaw"] == 12
    slots = home_of(tmp_path) / "slots"
    until(lambda: sorted(path.name for path in slots.iterdir()) == ["3", "5", "6", "good"], "old slots to go")

    environment = {"XDG_STATE_HOME": str(tmp_path / "state")}
    assert "already" in fieldloom("watch", project, "--headless", expect=2, env=environment).stderr
    fieldloom("stop", "--visible", env=environment)
    peer.catch_up()
    fieldloom("stop", env=environment)
    assert watch.process.wait(10) == 0
    assert not alive(peer.telemetry["process"])

    save(client, broken)
    reopened = start("watch", project, *SMALL, "--reopen")
    reopened.expect("running slot 6")
    assert reopened.observe().documents["camera"]["yaw"] == 12
    assert "buil" not in reopened.log.replace(str(tmp_path), "")


@pytest.mark.slow
def test_watch_comes_back_from_a_crash_a_hang_a_throw_a_kill_and_a_lost_device(start, project, tmp_path):
    client, shader = project / "client.cpp", project / "shaders/world.glsl"
    source = client.read_text()
    line = source[: source.index(HOOK)].count("\n") + 1
    (tmp_path / "loader.c").write_text(LOSING_LOADER)
    for name in ("libvulkan.so", "libvulkan.so.1"):
        subprocess.run(["cc", "-shared", "-fPIC", "loader.c", "-o", name], cwd=tmp_path, check=True)
    real = subprocess.check_output(["cc", "-print-file-name=libvulkan.so.1"], text=True).strip()
    environment = {"LD_LIBRARY_PATH": str(tmp_path), "REAL_LOADER": real, "LOSE_AT": str(tmp_path / "lose")}
    watch = start("watch", project, *SMALL, env=environment)
    watch.expect("running slot 1")

    faults = {
        "*(volatile int*)nullptr = 1;": f"crashed with SIGSEGV in the client's frame, at .*client.cpp:{line}",
        "for (volatile bool on = true; on;) {}": f"hung in the client's frame, at .*client.cpp:{line}",
        "throw 1;": "threw",
    }
    for slot, (fault, report) in enumerate(faults.items(), 2):
        save(client, with_code(source, f"static int turns = 0; if (++turns == 40) {{ {fault} }}"))
        watch.expect(f"reloaded slot {slot}")
        peer = watch.observe()
        peer.ask("put", key="camera", fields={"yaw": slot})
        host = peer.telemetry["process"]
        watch.expect(f"slot {slot} {report}")
        watch.expect("(running|reloaded) slot 1")
        peer = watch.observe()
        assert peer.documents["camera"]["yaw"] == slot
        assert (peer.telemetry["process"] == host) == (report == "threw")

    save(shader, shader.read_text() + "// Perhaps the cause.\n")
    peer.catch_up(5)
    (tmp_path / "lose").touch()
    watch.expect("failed while drawing: .*DeviceLost.*back to slot 1 and the shaders that it was built with")
    watch.expect("running slot 1")

    for signal_number, report in [
        (signal.SIGSTOP, "stopped answering; back to slot 1.* in 0 ms"),
        (signal.SIGKILL, "was ended by SIGKILL; back to slot 1.* in 500 ms"),
        (signal.SIGKILL, "was ended by SIGKILL; back to slot 1.* in 1000 ms"),
    ]:
        os.kill(watch.observe().telemetry["process"], signal_number)
        watch.expect(report)
        watch.expect("running slot 1")
    peer = watch.observe()
    assert peer.documents["camera"]["yaw"] == 4
    watch.process.kill()
    until(lambda: not alive(peer.telemetry["process"]), "the host to follow its watch")


@pytest.mark.slow
def test_neither_a_signal_to_the_host_nor_a_clients_exit_ends_watch(start, project):
    client = project / "client.cpp"
    source = "#include <cerrno>\n#include <cstdlib>\n" + client.read_text()
    line = source[: source.index(HOOK)].count("\n") + 1
    save(client, with_code(source, 'if (std::string_view(program_invocation_short_name) != "trial") throw 1;'))
    watch = start("watch", project, *SMALL)
    watch.expect("the client is halted")
    save(client, source)
    watch.expect("running slot 2")
    peer = watch.observe()
    peer.ask("put", key="camera", fields={"yaw": 21})
    os.kill(peer.telemetry["process"], signal.SIGTERM)
    watch.expect("the host was told to end; back to slot 2")
    watch.expect("running slot 2")

    save(client, with_code(source, "static int turns = 0; if (++turns == 12) std::exit(0);"))
    watch.expect(rf"slot 3 called exit\(\) in the client's frame, at .*client.cpp:{line}; back to slot 2")
    watch.expect("running slot 2")
    assert watch.observe().documents["camera"]["yaw"] == 21


@pytest.mark.slow
def test_a_shader_that_hangs_is_left_long_before_a_first_frame_would_be(start, project):
    shader = project / "shaders/world.glsl"
    watch = start("watch", project, "--headless", "--size", "256x256")
    peer = watch.observe()
    peer.until(lambda: peer.telemetry["shader_builds"] == 1)
    peer.catch_up(20)
    # lavapipe ends any loop after 65,535 rounds, so each round must be dear.
    endless = "for (float x = direction.x; x < 9;) { " + "x = sin(x + exp(x) + time); " * 12 + "origin.y += x; }"
    head = "float backdrop(vec3 origin, vec3 direction) {"
    assert head in shader.read_text()
    peer.until_more("shader_builds", lambda: save(shader, shader.read_text().replace(head, head + endless)))
    stat = Path(f"/proc/{peer.telemetry['process']}/stat")
    used_s = []
    while "hung" not in watch.log:
        with contextlib.suppress(OSError):
            used_s.append(sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK"))
        assert used_s[-1] - used_s[0] < 6 * os.cpu_count()  # Processor time, which a busy machine does not stretch.
        time.sleep(0.05)
    watch.expect("hung while drawing; back to slot 1 and the shaders that it was built with")
    watch.expect("running slot 1")


def test_stop_ends_a_build_that_is_under_way(start, fieldloom, project, tmp_path):
    (project / "slow.sh").write_text('echo $$ > "$(dirname "$0")/step.pid"; exec sleep 60')
    steps = 'add_custom_target(slow ALL sh "${CMAKE_SOURCE_DIR}/slow.sh" VERBATIM)'
    save(project / "CMakeLists.txt", f"cmake_minimum_required(VERSION 3.25)\nproject(Slow NONE)\n{steps}")
    watch = start("watch", project, *SMALL)
    record = project / "step.pid"
    step = int(until(lambda: record.exists() and record.read_text(), lambda: f"the build:\n{watch.log}"))
    fieldloom("stop", project, env={"XDG_STATE_HOME": str(tmp_path / "state")})
    assert not alive(step)


@pytest.mark.slow
def test_an_installed_program_builds_projects_and_restarts_when_it_is_replaced(start, program, tmp_path):
    prefix = tmp_path / "a prefix"
    subprocess.run(["cmake", "--install", program.parents[1], "--prefix", prefix], check=True, capture_output=True)
    links = {path: path.resolve() for path in prefix.rglob("*") if path.is_symlink()}
    assert links == {prefix / "share/doc/fieldloom/examples": prefix / "share/fieldloom/examples"}
    installed = prefix / "bin/fieldloom"
    subprocess.run([installed, "run", "aquarium", "--headless", "--size", "16x16", "--frames", "1"], check=True)
    subprocess.run([installed, "new", tmp_path / "p"], check=True)
    watch = start("watch", tmp_path / "p", *SMALL, program=installed)
    watch.expect("running slot 1")
    peer = watch.observe()

    contract = prefix / "include/fieldloom/sdk/client.hpp"
    original = contract.read_text()
    save(contract, "#error half an upgrade\n")
    watch.expect("the build failed")
    peer.catch_up()
    save(contract, original)
    watch.expect("running slot 2")
    assert watch.observe().telemetry["process"] != peer.telemetry["process"]


def test_stop_spares_a_process_that_has_inherited_a_recorded_id(start, fieldloom, project, tmp_path):
    watch = start("watch", project, *SMALL)
    watch.expect("watching")
    assert watch.stop() == 0
    record = home_of(tmp_path) / "processes"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert f"\n{watch.process.pid} " in record.read_text()
        record.write_text(record.read_text().replace(f"\n{watch.process.pid} ", f"\n{bystander.pid} "))
        assert "nothing" in fieldloom("stop", project, env={"XDG_STATE_HOME": str(tmp_path / "state")}).stderr
        assert bystander.poll() is None
