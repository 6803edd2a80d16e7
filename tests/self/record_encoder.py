# SPDX-License-Identifier: GPL-2.0-only
"""Random records, laid out as linux/perf_event.h says, for tests/self/fuzz/decoders.c.

As a program it writes a corpus for the fuzzer into the folder that it is given.
"""
import random
import struct
import sys
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
ENABLED, RUNNING, MEMBER_ID, GROUP, LOST = (1 << bit for bit in range(5))
HW_INDEX = 1 << 17
BUILD_ID = 1 << 14
FORWARD, BACKWARD, OVERWRITTEN = range(3)
SAMPLE = 9
UNKNOWN = 200
WORDS = 2**64


class Layout:
    """The part of an attr that decides what records look like."""

    def __init__(self, rng):
        self.sample_type = rng.getrandbits(25) & ~AUX
        self.read_format = rng.getrandbits(5)
        self.user_mask, self.interrupt_mask = rng.getrandbits(8), rng.getrandbits(6) << 40
        self.branch_type = rng.choice((0, HW_INDEX))
        self.sample_id_all = rng.getrandbits(1)


class Record:
    """`data` is its bytes, and `fields` what a decoder must find in them, zeros left out."""

    def __init__(self, rng, layout, kind=None):
        self.rng, self.layout, self.body = rng, layout, b""
        kind = kind or rng.choice([SAMPLE] * 8 + list(BODIES))
        self.misc = rng.getrandbits(16)
        self.fields = {"type": kind, "misc": self.misc}
        BODIES[kind](self)
        if layout.sample_id_all and kind != SAMPLE:
            self.origin(between=())
            self.selected((IDENTIFIER, "origin.identifier"))
        self.fields = {name: value for name, value in self.fields.items() if value}
        self.data = self.with_body(self.body)

    def with_body(self, body):
        return struct.pack("=IHH", self.fields["type"], self.misc, 8 + len(body)) + body

    def put(self, code, value):
        self.body += struct.pack("=" + code, value)
        return value

    def numbers(self, code, *names):
        for name in names:
            value = self.put(code, self.rng.getrandbits(8 * struct.calcsize("=" + code)))
            if name:
                self.fields[name] = value

    def selected(self, *pairs):
        self.numbers("Q", *(name for bit, name in pairs if self.layout.sample_type & bit))

    def blob(self, name, size, shown=None):
        data = self.rng.randbytes(size)
        self.body += data
        self.fields[name] = data[:shown].hex()

    def counted(self, name, size):
        self.blob(name, size * self.put("Q", self.rng.randrange(5)))

    def pad(self):
        self.body += bytes(-len(self.body) % 8)

    def name(self):
        text = bytes(self.rng.randrange(1, 256) for _ in range(self.rng.randrange(26)))
        self.fields["name"] = text.hex()
        self.body += text + b"\0"
        self.pad()

    def task(self):
        self.numbers("I", "pid", "tid")

    def origin(self, between):
        if self.layout.sample_type & TID:
            self.numbers("I", "origin.pid", "origin.tid")
        self.selected((TIME, "origin.time"), *between, (ID, "origin.id"),
                      (STREAM_ID, "origin.stream_id"))
        if self.layout.sample_type & CPU:
            self.numbers("I", "origin.cpu", None)

    def reading(self):
        def optional(bit):
            return self.put("Q", self.rng.getrandbits(64)) if form & bit else 0

        form = self.layout.read_format
        first = self.put("Q", self.rng.randrange(1, 5 if form & GROUP else WORDS))
        self.fields["reading.enabled"] = optional(ENABLED)
        self.fields["reading.running"] = optional(RUNNING)
        self.fields["reading.members"] = b"".join(
            struct.pack("=3Q", optional(GROUP) if form & GROUP else first, optional(MEMBER_ID),
                        optional(LOST))
            for _ in range(first if form & GROUP else 1)).hex()

    def registers(self, name, mask):
        abi = self.fields[f"sample.{name}.abi"] = self.put("Q", self.rng.randrange(3))
        self.blob(f"sample.{name}.values", 8 * bin(mask).count("1") if abi else 0)

    def branches(self):
        count = self.put("Q", self.rng.randrange(3))
        if self.layout.branch_type & HW_INDEX:
            self.numbers("Q", None)
        self.blob("sample.branches", 24 * count)

    def stack(self):
        size = self.fields["sample.stack_size"] = self.put("Q", 8 * self.rng.randrange(6))
        if size:
            filled = self.rng.randrange(size + 1)
            self.blob("sample.stack", size, filled)
            self.put("Q", filled)

    def sample(self):
        layout = self.layout
        self.selected((IDENTIFIER, "origin.identifier"), (IP, "sample.ip"))
        self.origin(between=[(ADDR, "sample.addr")])
        self.fields.update(pid=self.fields.get("origin.pid"), tid=self.fields.get("origin.tid"))
        self.selected((PERIOD, "sample.period"))
        for bit, part in (
                (READ, self.reading),
                (CALLCHAIN, lambda: self.counted("sample.callchain", 8)),
                (RAW, lambda: self.blob("sample.raw", self.put("I", self.rng.choice((4, 12, 60))))),
                (BRANCH_STACK, self.branches),
                (REGS_USER, lambda: self.registers("user_registers", layout.user_mask)),
                (STACK_USER, self.stack)):
            if layout.sample_type & bit:
                part()
        self.selected((WEIGHT | WEIGHT_STRUCT, "sample.weight"), (DATA_SRC, "sample.data_source"),
                      (TRANSACTION, "sample.transaction"))
        if layout.sample_type & REGS_INTR:
            self.registers("interrupt_registers", layout.interrupt_mask)
        self.selected((PHYS_ADDR, "sample.physical_address"), (CGROUP, "sample.cgroup"),
                      (DATA_PAGE_SIZE, "sample.data_page_size"),
                      (CODE_PAGE_SIZE, "sample.code_page_size"))

    def mapping(self):
        self.task()
        self.numbers("Q", "mapping.address", "mapping.length", "mapping.offset")

    def mmap2(self):
        self.mapping()
        if self.misc & BUILD_ID:
            size = self.put("B", self.rng.randrange(21))
            self.numbers("B", None, None, None)
            self.blob("mapping.build_id", 20, size)
        else:
            self.numbers("I", "mapping.major", "mapping.minor")
            self.numbers("Q", "mapping.inode", "mapping.inode_generation")
        self.numbers("I", "mapping.protection", "mapping.flags")
        self.name()

    def life(self):
        self.numbers("I", "pid", "parent_pid", "tid", "parent_tid")
        self.numbers("Q", "time")

    def throttle(self):
        self.numbers("Q", "time", "id", "stream_id")

    def ksymbol(self):
        self.numbers("Q", "code.address")
        self.numbers("I", "code.length")
        self.numbers("H", "code.type", "code.flags")
        self.name()

    def bpf_event(self):
        self.numbers("H", "code.type", "code.flags")
        self.numbers("I", "id")
        self.blob("code.tag", 8)

    def text_poke(self):
        self.numbers("Q", "code.address")
        old, new = (self.put("H", self.rng.randrange(12)) for _ in range(2))
        self.fields["code.length"] = new
        self.blob("code.old_bytes", old)
        self.blob("code.new_bytes", new)
        self.pad()


BODIES = {
    1: lambda record: (record.mapping(), record.name()),
    2: lambda record: record.numbers("Q", "id", "lost"),
    3: lambda record: (record.task(), record.name()),
    4: Record.life,
    5: Record.throttle,
    6: Record.throttle,
    7: Record.life,
    8: lambda record: (record.task(), record.reading()),
    SAMPLE: Record.sample,
    10: Record.mmap2,
    13: lambda record: record.numbers("Q", "lost"),
    14: lambda record: None,
    15: Record.task,
    16: lambda record: (record.task(), record.counted("namespaces", 16)),
    17: Record.ksymbol,
    18: Record.bpf_event,
    19: lambda record: (record.numbers("Q", "id"), record.name()),
    20: Record.text_poke,
    22: lambda record: (record.numbers("Q", "id"), record.counted("sample.callchain", 8)),
    UNKNOWN: lambda record: record.numbers("Q", None, None),
}


def size_for(data):
    return max(8, 1 << (len(data) - 1).bit_length())


def scene(layout, data, size=None, start=0, direction=FORWARD, head=None, record_size=0):
    """A buffer into which `data` was written, the oldest bytes first, from position `start`."""
    size = size or size_for(data)
    ring = bytearray(size)
    if direction == BACKWARD:
        start, data = -len(data), data[:size]
    for position, byte in enumerate(data, start):
        ring[position % size] = byte
    if head is None:
        head = start if direction == BACKWARD else start + len(data)
    return struct.pack("=7Q4BI", layout.sample_type, layout.read_format, layout.user_mask,
                       layout.interrupt_mask, layout.branch_type, start % WORDS, head % WORDS,
                       layout.sample_id_all, direction, size.bit_length() - 4, record_size // 8,
                       0) + ring


def write_corpus(folder):
    rng = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    for number, kind in enumerate([*BODIES, *[SAMPLE] * 10] * 3):
        layout = Layout(rng)
        data = Record(rng, layout, kind).data + Record(rng, layout).data
        (folder / f"seed-{number}").write_bytes(scene(layout, data, direction=number % 3))


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
