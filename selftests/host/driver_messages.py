#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""usage: driver_messages.py [TREE...]

Adds the drivers' messages to user/diagnose/read/message_levels.inc, from which doctor learns whether
a line without a level is an error. It reads kernel/ and every kernel that has been fetched, and
each TREE that is laid out as the kernel's source is. It forgets nothing, since old logs stay about.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[2]
TABLE = TOP / "user/diagnose/read/message_levels.inc"
RDMA_PARTS = ["hw/mlx4", "ulp/ipoib", "core"]

LITERAL = r'"(?:[^"\\]|\\.)*"'
CALL = re.compile(
    r"\b((?:mlx4|mlx4_ib|en|dev|netdev|pr|ipoib|mcg|ibdev)_(?:emerg|crit|err|warn|notice|info|dbg|debug)\w*"
    rf'|en_print|printk\w*)\s*\(([^";]*)((?:\s*(?:{LITERAL}|[A-Z_]+(?=\s*")))+)')
CONVERSION = re.compile(r"%[-+#\d.*]*[hlzZL]*(pI6c?|pI4|p[A-Za-z]?|[a-zA-Z])")
# As in message_levels.cpp
OPENING_WORDS = 6
MOST_WORDS = 16

# The sources log failures and mere progress alike as warnings. These, model-labelled, are progress.
PROGRESS = re.compile(
    r"^(Using %d [RT]X rings|(Entering|Leaving|Forcing|Stop forcing) promiscuous|Initializing port|Assigned random|"
    r"(En|Dis)abling SR-IOV|Running in master|Detected virtual|Sending (reset|vhcr0)|Received reset from|"
    r"Skipping virtual|Reload performed|multi-function enabled|operating in qp1|initializing demux|"
    r"Port link mode changed|Turning off RX vlan|Reducing the number of TX|Disabling EQE|Old device ETS|"
    r"Consider upgrading|64B EQEs|Granular QoS|No RSS hash|UDP RSS|LSO not|Timestamping is not|Toeplitz|"
    r"Enabling both XOR|HCA (operating in secure|frequency is 0|minimum page size:)|"
    r"Must have both UC_STEER|Multiple PFs|"
    r"VF (reset is not needed|is sending reset|Reset succeed)|(suspend|resume|%s) was called|"
    r"recovering from previously|port level mtu|Requested number of (MAC|VLAN)s|DMFS high rate mode not|"
    r"ignoring multicast groups|enabling connected|mtu > |Device managed flow steering is unavailable)|"
    r"Deferring probe|obsolete module param|P_Key index support|on the new ABI|psn overflow|"
    r"was chosen instead|feature since RX-FCS|falling back to B0|support health buffer|will be (disabled|skipped)")


class Message(NamedTuple):
    text: str  # the format
    level: str  # "error", "warning" or "news"
    source: Path
    macro: str

    @property
    def is_error(self) -> bool:
        return self.level != "news" and not PROGRESS.search(self.text)


def rdma_source(kernel: Path) -> Path:
    """The build needs only mlx4_core's directory, so the rest is unpacked here, once."""
    unpacked = kernel / "rdma-source"
    if not unpacked.exists():
        partial = tempfile.mkdtemp(dir=kernel)
        subprocess.run(["tar", "-xf", kernel / "source.tar.xz", "-C", partial, "--strip-components=3", "--wildcards",
                        *(f"*/drivers/infiniband/{part}/*.c" for part in RDMA_PARTS)], check=True)
        Path(partial).rename(unpacked)
    return unpacked


def files_in(tree: Path, rdma: Path) -> list[Path]:
    return sorted([*tree.glob("drivers/net/**/mlx4/*.c"), *(each for part in RDMA_PARTS for each in rdma.glob(f"{part}/*.c"))])


def tested_files() -> list[Path]:
    kernels = sorted(path.parent for path in TOP.glob("build/cache/linux-*/source.tar.xz"))
    return sorted(TOP.glob("kernel/**/*.c")) + [
        each for kernel in kernels for each in files_in(kernel / "source", rdma_source(kernel))]


def messages_in(source: Path) -> Iterator[Message]:
    code = source.read_text(errors="replace")
    # With debug_level=1 each of the card's capabilities is logged by its name.
    for name in re.findall(r'\[ *\d+\] *= *"(.*)"', code) if source.name == "fw.c" else []:
        yield Message(name, "news", source, "mlx4_dbg")
    for macro, arguments, literals in CALL.findall(code):
        # Of the RDMA core, only what it says in a device's name.
        if source.parent.name == "core" and "dev_" not in macro:
            continue
        text = "".join(each[1:-1] for each in re.findall(LITERAL, literals))
        text = text.replace("\\t", " ").replace('\\"', '"').replace("%%", "").removeprefix("\\n").split("\\n")[0]
        kind = (macro + arguments if "print" in macro else macro).lower()
        level = "error" if re.search("_(emerg|crit|err)", kind) else "warning" if "_warn" in kind else "news"
        if "kern_cont" not in kind:
            yield Message(text, level, source, macro)


def words_in(text: str) -> list[str]:
    """Without those that may be numbers."""
    return [word for word in re.findall(r"[a-z0-9_]+", text.lower()) if not re.search(r"\d|^x?[a-f]*$", word)]


def fingerprint(message: Message, length: int) -> int | None:
    """Of the start of the longest run of words that no string interrupts."""
    text = re.sub(r"^(mlx4_(core|en|ib)|<mlx4_ib>):? ", "", message.text)
    marked = CONVERSION.sub(lambda each: "\0" if each[1] in ("s", "c", "pS", "ps", "pV", "pE") else "0", text)
    # These macros put words of their own first.
    runs = [words_in(each) for each in re.split(r"\w*\0\w*", "\0 " * message.macro.startswith("mcg_") + marked)]
    longest = max(runs, key=len)
    if not longest:
        return None
    words = longest[:length]
    if len(longest) < length and longest is runs[-1]:
        words.append("$")
    if len(longest) < 4 and longest is runs[0]:
        words.insert(0, "^")
    hashed = 0x811C9DC5  # FNV-1a
    for byte in "".join(word + " " for word in words).encode():
        hashed = (hashed ^ byte) * 0x01000193 & 0xFFFFFFFF
    return hashed & ~1


def fingerprints(messages: list[Message]) -> dict[int, bool]:
    """Messages that begin alike and differ in their level are told apart by more words."""
    table: dict[int, bool] = {}
    for length in range(OPENING_WORDS, MOST_WORDS + 1):
        alike: dict[int, list[Message]] = {}
        for message in messages:
            if (key := fingerprint(message, length)) is not None:
                alike.setdefault(key, []).append(message)
        messages = []
        for key, group in alike.items():
            if len({each.is_error for each in group}) > 1 and length < MOST_WORDS:
                messages += group
            else:
                table[key] = any(each.is_error for each in group)
    return table


def main() -> None:
    others = [each for tree in map(Path, sys.argv[1:]) for each in files_in(tree, tree / "drivers/infiniband")]
    known = [int(each, 16) for each in re.findall(r"0x\w+", TABLE.read_text())]
    table = {each & ~1: bool(each & 1) for each in known}
    tested = [message for source in tested_files() for message in messages_in(source)]
    # Where another tree has the same words at another level, the tested kernels decide.
    taken = {fingerprint(message, MOST_WORDS) for message in tested}
    table |= fingerprints(tested + [message for source in others for message in messages_in(source)
                                    if fingerprint(message, MOST_WORDS) not in taken])
    numbers = [f"{key | is_error:#010x}," for key, is_error in sorted(table.items())]
    TABLE.write_text("// SPDX-License-Identifier: GPL-2.0-only\n"
                     "// Written by selftests/host/driver_messages.py. message_levels.cpp explains it.\n" +
                     "".join(" ".join(numbers[at:at + 8]) + "\n" for at in range(0, len(numbers), 8)))


if __name__ == "__main__":
    main()
