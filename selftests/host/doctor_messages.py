#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""doctor is never content with an error line of the drivers, in any kernel that has been fetched.

The lines are made from the drivers' own format strings: those of mlx4_core and mlx4_en from the
source, and those of mlx4_ib and IPoIB from the modules. They carry no level, as in most logs.
"""

import json
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
KERNELS = sorted(path.parent for path in TOP.glob("build/cache/linux-*/source"))
ADDRESS = "0000:01:00.0"
CALL = re.compile(r'\b(mlx4|en|dev|pr)_(err|info)\s*\([^";]*((?:\s*"(?:[^"\\]|\\.)*")+)')
CONVERSION = re.compile(r"%[-#\d.]*[hlz]*(pI6c?|pM|[a-z])")
VALUES = {"s": "thing", "pI6": "ff12:401b:ffff:0000:0000:0000:0000:0007", "pM": "02:00:00:00:00:01"}
# Logged as errors or warnings, though nothing is wrong, or nothing but a %s.
NO_TROUBLE = re.compile(r"(suspend|resume|%s) was called|^%s$|reset is not needed|will cause multicast|"
                        r"directly by userspace|P_Key 0x%04x is %s|unavailable for IB port")
# Logged as information, though something is wrong.
TROUBLE = re.compile(r"Failed|failed|Cannot|Illegal|No available|not (allowed|supported)|out of sync|"
                     r"not in valid|disallowed")


def filled(text: str) -> str:
    return CONVERSION.sub(lambda match: VALUES.get(match[1], "07" if match[0] == "%02x" else "7"), text)


def lines_in_source(level: str) -> dict[str, str]:
    lines = {}
    for kernel in KERNELS:
        for source in kernel.glob("source/drivers/net/ethernet/mellanox/mlx4/*.c"):
            for _, kind, literals in CALL.findall(source.read_text()):
                text = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', literals)).replace("\\n", "")
                speaker = "mlx4_en: eth1:" if source.name.startswith("en_") else f"mlx4_core {ADDRESS}:"
                if kind == level:
                    lines[text] = f"{speaker} {filled(text)}"
    return lines


def errors_in_modules() -> dict[str, str]:
    """These two log nearly all their errors as warnings."""
    lines = {}
    for kernel in KERNELS:
        for module in kernel.glob("root/**/infiniband/**/*.ko*"):
            if module.name.split(".")[0] not in ("mlx4_ib", "ib_ipoib"):
                continue
            data = module.read_bytes()
            data = lzma.decompress(data) if module.suffix == ".xz" else data
            for found in re.findall(rb"\x01[34]((?:<mlx4_ib> )?%s: [ -~]+)\n", data):
                text = found.decode()
                lines[text] = filled(re.sub("^%s: (%smulticast)?", lambda m: "ib0: " + "multicast" * bool(m[1]), text))
    return lines


def problems_in(lines: list[str]) -> int:
    with tempfile.NamedTemporaryFile("w") as log:
        log.write("".join(f"[  12.345678] {line}\n" for line in lines))
        log.flush()
        done = subprocess.run([TOP / "build/mcgtool", "-j", "doctor", log.name], capture_output=True, check=False)
    return sum(each["count"] for each in json.loads(done.stdout)["findings"] if each["severity"] != "info")


def overlooked(lines: list[str]) -> list[str]:
    """Lines that explain each other are counted once, so a short count is settled by halves."""
    if problems_in(lines) >= len(lines):
        return []
    half = len(lines) // 2
    return overlooked(lines[:half]) + overlooked(lines[half:]) if half else lines


def main() -> int:
    errors = [line for text, line in (lines_in_source("err") | errors_in_modules()).items()
              if not NO_TROUBLE.search(text)]
    news = [line for text, line in lines_in_source("info").items() if not TROUBLE.search(text)]
    results = {
        "every_error_is_a_finding": overlooked(errors) if len(errors) > 300 else ["too few errors"],
        "mere_news_is_none": [line for line in news if problems_in([line])] if problems_in(news) else [],
    }
    print(f"KTAP version 1\n1..{len(results)}\n# {len(errors)} errors and {len(news)} other lines")
    for number, (name, wrong) in enumerate(results.items(), 1):
        print("".join(f"# {line}\n" for line in wrong) + f"{'not ok' if wrong else 'ok'} {number} {name}")
    return any(results.values())


if __name__ == "__main__":
    sys.exit(main())
