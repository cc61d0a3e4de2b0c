"""What is installed is whole, and works with the checkout out of sight."""

import csv
import json
import math
import re
import subprocess
from xml.etree import ElementTree

import pytest
from scipy import integrate, signal

from tests.conftest import ROOT
from tests.files.recordings import heard, save
from tests.manual import pages

pytestmark = pytest.mark.slow

MODULES = """sync room filters rig codecs node devices pipewire locate survey faust develop live window link scene
optics film mpi doctor obs-plugin clients/aquarium"""
# Each of these is installed as it stands in the checkout.
COPIES = {
    "src/render/shaders/*.glsl": "share/fieldloom/shaders",
    "src/clients/rig/web/*": "share/fieldloom/web",
    "src/core/*.hpp": "include/fieldloom/core",
    "src/evidence/*.hpp": "include/fieldloom/evidence",
    "src/obs-plugin/*": "share/fieldloom/src/obs-plugin",
    "examples/optics/*.toml": "share/fieldloom/examples/optics",
    "examples/scenes/data/*": "share/fieldloom/examples/scenes/data",
    "LICENSE": "share/doc/fieldloom",
}


def test_the_checkout_is_out_of_sight(run):
    assert run("ls", "-A", ROOT) == ""


def test_everything_is_there(installed):
    prefix = installed.prefix
    wanted = [f"lib/fieldloom/{name}.so" for name in MODULES.split()]
    wanted += ["lib/fieldloom/trial", "lib/fieldloom/patch_trial", "share/doc/fieldloom/copyright"]
    wanted += ["share/fieldloom/fonts/Inter-Medium.otf", "share/fieldloom/fonts/copyright"]
    wanted += [f"share/doc/fieldloom/licences/{name}" for name in ("glslang-dev", "libceres-dev", "libeigen3-dev")]
    for pattern, place in COPIES.items():
        files = list(ROOT.glob(pattern))
        assert files, pattern
        wanted += [f"{place}/{file.name}" for file in files]
    assert [name for name in wanted if not (prefix / name).is_file()] == []
    assert [path for path in prefix.rglob("*") if not path.resolve().is_relative_to(prefix)] == []


def test_the_manuals_links_hold_where_it_is_installed(installed):
    for page in pages.PAGES:
        copy = installed.prefix / "share/doc/fieldloom" / page.relative_to(ROOT)
        assert pages.broken_links(copy.read_text(), copy) == [], page.name


def test_every_module_finds_its_libraries(installed, run):
    listing = run("ldd", *(installed.prefix / "lib/fieldloom").rglob("*.so"))
    assert "not found" not in listing


def test_the_main_job(installed, run, tmp_path):
    save(tmp_path / "host.wav", heard(0, 8))
    save(tmp_path / "phone.m4a", heard(1.25, 8))
    patch = installed.prefix / "share/fieldloom/examples/patches/voice.dsp"
    options = ["--size", "160x90", "--frames", 5, "--patch", f"host={patch}"]
    run("fieldloom", "room", "host.wav", "phone.m4a", "--out", "show", *options)
    tracks = json.loads((tmp_path / "show/sync.json").read_text())["tracks"]
    assert tracks[1]["offset_s"] == pytest.approx(1.25, abs=1e-4)
    count = "-select_streams v -show_entries stream=nb_frames -of csv=p=0"
    assert run("ffprobe", "-v", "error", *count.split(), "show/program.mp4") == "5\n"


def test_the_examples_run_through_a_link(installed, run, tmp_path):
    examples = installed.prefix / "share/fieldloom/examples"
    (tmp_path / "link").symlink_to(installed.prefix / "bin/fieldloom")
    small = ["--size", "64x36", "--headless"]
    run("./link", "trace", examples / "optics/kerr.toml", *small, "--frames", 2, "--out", "kerr.mp4")
    run("./link", "run", "aquarium", *small, "--frames", 1, "--screenshot", "reef.png")
    run("./link", "room", examples / "rigs/simulated.toml", "--no-video", "--seconds", 0.5, "--out", "live")
    assert all((tmp_path / name).stat().st_size > 1000 for name in ("kerr.mp4", "reef.png", "live/mix.wav"))


def test_a_new_project_builds_and_runs(run, tmp_path):
    run("fieldloom", "new", "pebble")
    run("cmake", "-S", "pebble", "-B", "built", "-G", "Ninja")
    run("cmake", "--build", "built")
    run("fieldloom", "run", "built/client.so", "--headless", "--size", "64x36", "--frames", 1, "--screenshot", "a.png")
    assert (tmp_path / "a.png").stat().st_size > 1000


def test_the_obs_plugin_installs(installed, run, tmp_path):
    run("fieldloom", "doctor", "--install-obs-plugin")
    copy = tmp_path / ".config/obs-studio/plugins/fieldloom/bin/64bit/fieldloom.so"
    assert copy.read_bytes() == (installed.prefix / "lib/fieldloom/obs-plugin.so").read_bytes()


def build_example(installed, run, name):
    source = installed.prefix / "share/fieldloom/examples/sdk" / name
    run("cmake", "-S", source, "-B", name, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed.prefix}")
    run("cmake", "--build", name)


def test_an_outside_project_calls_sync(installed, run, tmp_path):
    build_example(installed, run, "sync")
    save(tmp_path / "a.wav", heard(0, 12))
    save(tmp_path / "b.wav", signal.resample(heard(2, 12), 480_024))  # 50 ppm fast.
    found = re.search(r"b.wav starts at (\S+) s and runs (\S+) ppm", run("sync/offsets", "a.wav", "b.wav"))
    assert float(found[1]) == pytest.approx(2, abs=5e-6)
    assert float(found[2]) == pytest.approx(50, abs=0.5)


def test_an_outside_project_calls_optics(installed, run):
    def bending(b):
        """Follows the orbit equation u'' = 3u² - u from infinity until u is 0 again."""

        def is_out(angle, state):
            return state[0] if angle > 0 else 1

        orbit = integrate.solve_ivp(
            lambda _, s: [s[1], 3 * s[0] ** 2 - s[0]], [0, 6], [0, 1 / b], events=is_out, rtol=1e-10, atol=1e-14
        )
        return orbit.t_events[0][0] - math.pi

    build_example(installed, run, "optics")
    table = run("optics/bending", "5", "6", "10", "100", "1000")
    radians = {float(row["b"]): float(row["radians"]) for row in csv.DictReader(table.splitlines())}
    assert math.isnan(radians.pop(5))  # Within the photon sphere's shadow, at √27.
    assert radians == pytest.approx({b: bending(b) for b in (6, 10, 100, 1000)}, rel=1e-4)


def test_the_man_page_and_the_menu_entry(installed, run):
    page = run("sh", "-c", "man --warnings fieldloom 2>&1")
    assert page.startswith("FIELDLOOM(1)")
    assert "warning" not in page
    assert all(words in page for words in ("fieldloom room RIG.toml", "--precision f32|f64", "--install-obs-plugin"))
    assert run("desktop-file-validate", installed.prefix / "share/applications/fieldloom.desktop") == ""
    icon = ElementTree.parse(installed.prefix / "share/icons/hicolor/scalable/apps/fieldloom.svg")
    assert icon.getroot().tag == "{http://www.w3.org/2000/svg}svg"


BASH = """source "$1/share/bash-completion/completions/fieldloom"; read -ra COMP_WORDS <<<"$2"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _fieldloom; echo "${COMPREPLY[@]}"
"""
FISH = "source $argv[1]/share/fish/vendor_completions.d/fieldloom.fish; complete -C $argv[2] | cut -f1"
# zsh completes only on a terminal. What Tab leaves on the line is then run, by a function that notes its last word.
ZSH = r"""export PLACE=$1/share/zsh/vendor-completions; zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell 'fpath+=$PLACE; autoload compinit; compinit -u -D; fieldloom() { echo $@[-1] >word; exit }'
zpty -w shell "$2"$'\t'; zpty -r shell >/dev/null; cat word
"""


@pytest.mark.parametrize("shell", [["bash", "-c", BASH, "bash"], ["zsh", "-fc", ZSH, "zsh"], ["fish", "-Nc", FISH]])
def test_the_shells_complete(installed, run, shell):
    for typed, word in {"tra": "trace", "room --insp": "--inspect", "trace a.toml --precision f6": "f64"}.items():
        assert run("timeout", 60, *shell, installed.prefix, f"fieldloom {typed}").split() == [word]


def output_of(*command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_deb_depends_on_the_owner_of_each_library_that_it_links(deb, archive, tmp_path):
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    assert output_of("tar", "xOf", archive, "--wildcards", "*/depends.txt") == depends
    named = {item.split()[0] for item in re.split(r"[,|]", depends)}
    assert {"libvulkan1", "faust-common", "fonts-inter"} <= named  # These are opened at run time.

    output_of("dpkg-deb", "--extract", deb, tmp_path)
    binaries = [path for path in tmp_path.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    linked = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", *binaries)))
    owners = {library: set() for library in linked}
    for line in output_of("dpkg-query", "--search", *(f"*/{library}" for library in linked)).splitlines():
        owners[line.rpartition("/")[2]].add(line.partition(":")[0])
    assert len(owners) > 20
    assert {library: owner for library, owner in owners.items() if not owner & named} == {}


def test_the_debs_files_are_roots_and_all_may_read_them(deb):
    for line in output_of("dpkg-deb", "--contents", deb).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root .* \./usr/", line), line
