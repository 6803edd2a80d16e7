# SPDX-License-Identifier: GPL-2.0-only
"""What differs between the architectures of guests."""
import platform
from dataclasses import dataclass
from pathlib import Path

from .host import CHECKOUT


@dataclass(frozen=True)
class Arch:
    name: str  # as in the kernel's ARCH=
    machine: str  # as in `uname -m`
    debian: str
    image: str  # within a kernel's object folder
    console: str
    emulated: tuple[str, ...]
    accelerated: tuple[str, ...]
    emulated_cpus: int

    @property
    def native(self) -> bool:
        return platform.machine() == self.machine

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"

    @property
    def cross_compile(self) -> str:
        return "" if self.native else f"{self.triplet}-"

    @property
    def perfvet(self) -> Path:
        if self.native and CHECKOUT.name == "share" and not (CHECKOUT / "Makefile").exists():
            return CHECKOUT.parent / "bin/perfvet"  # where `make install` puts it
        return CHECKOUT / "build" / ("" if self.native else self.name) / "perfvet"


X86_64 = Arch(
    name="x86_64", machine="x86_64", debian="amd64", image="arch/x86/boot/bzImage",
    console="ttyS0", emulated=("-cpu", "max"), accelerated=("-cpu", "host,pmu=on"),
    emulated_cpus=2)

# -icount gives the emulated PMU exact instruction counts. They take in the work of all CPUs, so
# there is only one.
ARM64 = Arch(
    name="arm64", machine="aarch64", debian="arm64", image="arch/arm64/boot/Image",
    console="ttyAMA0",
    emulated=("-M", "virt", "-cpu", "max,pauth-impdef=on", "-icount", "shift=0,sleep=off"),
    accelerated=("-M", "virt,gic-version=host", "-cpu", "host"), emulated_cpus=1)

ARCHES = {arch.name: arch for arch in (X86_64, ARM64)}
HOST_ARCH = ARM64 if ARM64.native else X86_64


def arch_of_image(image: Path) -> Arch | None:
    """Goes by the magic numbers of the boot protocols. A compressed arm64 image has none."""
    with image.open("rb") as file:
        header = file.read(0x206)
    if header[0x202:] == b"HdrS":
        return X86_64
    return ARM64 if header[0x38:0x3c] == b"ARM\x64" else None
