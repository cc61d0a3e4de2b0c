"""Fieldloom as its users get it: from the .deb, from the archive, and from a clone."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.conftest import ROOT

HIDE = 'for _ in build checkout; do [ ! -d "$1" ] || mount -t tmpfs none "$1" || exit; shift; done; exec "$@"'


@dataclass(frozen=True)
class Installed:
    prefix: Path
    build: Path

    def run(self, *command, cwd: Path) -> str:
        """In a mount namespace where the checkout and its build are empty, as a new user with `fieldloom` on PATH."""
        namespace = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        env = {"PATH": f"{self.prefix}/bin:/usr/bin:/bin", "HOME": cwd, "XDG_RUNTIME_DIR": cwd, "LANG": "C.UTF-8"}
        words = [*namespace, "sh", "-c", HIDE, "sh", self.build, ROOT, *map(str, command)]
        done = subprocess.run(words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}:\n{done.stdout}\n{done.stderr}"
        return done.stdout


@pytest.fixture(scope="session")
def packages(program, tmp_path_factory) -> Path:
    """The folder that holds both. FIELDLOOM_PACKAGES names one that is already made."""
    if made := os.environ.get("FIELDLOOM_PACKAGES"):
        return Path(made)
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run(["cpack", "--config", program.parents[1] / "CPackConfig.cmake", "-B", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def deb(packages) -> Path:
    (path,) = packages.glob("*.deb")
    return path


@pytest.fixture(scope="session")
def archive(packages) -> Path:
    (path,) = packages.glob("*.tar.gz")
    return path


def install_from_clone(folder: Path) -> Path:
    """Of the last commit, with GoogleTest out of reach."""
    clone = folder / "clone"
    for command in (
        ["git", "clone", "--quiet", ROOT.as_uri(), clone],
        ["cmake", "-S", clone, "--preset", "release", "-DBUILD_TESTING=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON"],
        ["cmake", "--build", clone / "build/release", "--parallel", str(len(os.sched_getaffinity(0)))],
        ["cmake", "--install", clone / "build/release", "--prefix", folder / "local"],
        ["rm", "-rf", clone],
    ):
        subprocess.run(command, check=True)
    return folder / "local"


@pytest.fixture(scope="module", params=["deb", "archive", pytest.param("clone", marks=pytest.mark.soak)])
def installed(request, program, tmp_path_factory) -> Installed:
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "deb":
        subprocess.run(["dpkg-deb", "--extract", request.getfixturevalue("deb"), folder], check=True)
        prefix = folder / "usr"
    elif request.param == "archive":
        subprocess.run(["tar", "xf", request.getfixturevalue("archive"), "-C", folder], check=True)
        (unpacked,) = folder.iterdir()
        prefix = unpacked.rename(folder / "moved hére")
    else:
        prefix = install_from_clone(folder)
    return Installed(prefix, program.parents[1])


@pytest.fixture
def run(installed, tmp_path):
    return lambda *command: installed.run(*command, cwd=tmp_path)
