# SPDX-License-Identifier: GPL-2.0-only
"""Kernels and programs from the packages that apt knows, unpacked and never installed."""
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .arch import Arch
from .host import LabError, cached, say, tool


def unpack(packages: Iterable[str], arch: Arch, root: Path) -> None:
    with tempfile.TemporaryDirectory(dir=root) as downloads:
        tool("apt-get", "download", *(f"{name}:{arch.debian}" for name in packages),
             cwd=Path(downloads))
        for package in Path(downloads).iterdir():
            tool("dpkg-deb", "--extract", package, root)


def library_dependencies(packages: Iterable[str], arch: Arch) -> set[str]:
    listing = tool("apt-cache", "depends", "--important",
                   *(f"{name}:{arch.debian}" for name in packages)).decode()
    return set(re.findall(r"Depends: (z?lib[^\s:]+)", listing))


def newest_kernel_package(names: Iterable[str], version: str, arch: Arch) -> str:
    """The cloud flavour boots without modules. `version` is whole leading numbers of a release."""
    wanted = re.compile(rf"linux-image-{re.escape(version)}([.+-]\S*?)?-cloud-{arch.debian}")
    # A name with only two numbers is a metapackage.
    found = [name for name in names
             if wanted.fullmatch(name) and re.match(r"linux-image-\d+\.\d+\.\d", name)]
    if not found:
        remedy = "" if arch.native else f"dpkg --add-architecture {arch.debian} && "
        raise LabError(f"apt knows no linux-image-{version}*-cloud-{arch.debian}: try "
                       f"`{remedy}apt-get update`, or give --kernel an image or a source tree")
    return max(found, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def kernel_image(version: str, arch: Arch) -> Path:
    if not re.fullmatch(r"\d+\.\d+[\d.-]*", version):
        raise LabError(f"debian:{version} does not name a kernel version, as debian:6.12 does")

    def fetch(folder: Path) -> None:
        names = tool("apt-cache", "pkgnames", "linux-image-").decode().split()
        package = newest_kernel_package(names, version, arch)
        say(f"fetching {package}")
        with tempfile.TemporaryDirectory(dir=folder) as root:
            unpack([package], arch, Path(root))
            images = [path for path in Path(root).rglob("vmlinuz*") if not path.is_symlink()]
            if not images:
                raise LabError(f"{package} holds no kernel image")
            images[0].rename(folder / package)

    return next(cached(f"debian-{version}-{arch.name}", fetch).iterdir())
