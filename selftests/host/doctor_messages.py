#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""doctor reports each error of the drivers, and takes none of their other lines for one.

The lines are made from the format strings in the sources of every kernel that has been fetched.
They carry no level, as in most logs. After a change of the sources, run driver_messages.py.
"""

import json
import re
import subprocess
import sys
import tempfile

from driver_messages import CONVERSION, TOP, Message, fingerprint, messages_in, tested_files

ADDRESS = "0000:01:00.0"
VALUES = {"s": "thing", "pI6": "ff12:401b:ffff:0000:0000:0000:0000:0007", "pI6c": "ff0e::7",
          "pM": "02:00:00:00:00:01", "x": "fe"}
# A rule explains these as no fault, or as a mere detail of the line before them.
EXPLAINED = re.compile(r"HA mode|Fail to bond|bond for multifunction|exceed the firmware.*keeping|"
                       r"Unable to determine PCIe")
# Logged as news, though their rule knows of a fault.
TROUBLE = re.compile(r"Only %d buffers|multicast join failed|are ignored")
# Each line is given to a host of its own, so that none explains another.
HOSTS_AT_ONCE = 500


def line_of(message: Message) -> str:
    text = CONVERSION.sub(lambda match: VALUES.get(match[1], "7"), message.text)
    directory = message.source.parent.name
    if text.startswith("mlx4_core: "):
        return text
    if directory == "ipoib":
        return "ib0: " + text.removeprefix("thing: ").replace("thingmulticast", "multicast")
    if directory == "core":
        return f"infiniband mlx4_0: {text}"
    if message.source.parent.parent.name in ("hw", "rdma-source"):
        return f"<mlx4_ib> function: {'MCG WARNING: ' * message.macro.startswith('mcg_')}{text}"
    return f"mlx4_en: eth1: {text}" if message.macro.startswith("en_") else f"mlx4_core {ADDRESS}: {text}"


def verdicts_on(lines: list[str]) -> list[str]:
    """For each, "problem", "unjudged" or nothing."""
    verdicts = [""] * len(lines)
    for start in range(0, len(lines), HOSTS_AT_ONCE):
        with tempfile.NamedTemporaryFile("w") as log:
            log.writelines(f"Mar  4 09:15:02 h{start + number} kernel: {line}\n"
                           for number, line in enumerate(lines[start:start + HOSTS_AT_ONCE]))
            log.flush()
            done = subprocess.run([TOP / "build/mcgtool", "-j", "doctor", log.name], capture_output=True, check=False)
        for finding in reversed(json.loads(done.stdout)["findings"]):
            if finding["severity"] != "info" or finding["id"] == "unjudged-lines":
                verdicts[int(finding["hosts"][0][1:])] = "unjudged" if finding["severity"] == "info" else "problem"
    return verdicts


def main() -> int:
    # A line that has no word of its own only goes on with another.
    messages = [each for source in tested_files() for each in messages_in(source) if fingerprint(each, 1) is not None]
    errors = sorted({line_of(each) for each in messages if each.is_error and not EXPLAINED.search(each.text)})
    news = sorted({line_of(each) for each in messages if not each.is_error and not TROUBLE.search(each.text)} -
                  set(errors))
    results = {
        "every_error_is_a_finding": [line for line, said in zip(errors, verdicts_on(errors)) if said != "problem"]
        if len(errors) > 600 else ["too few errors"],
        "mere_news_is_none": [f"{said}: {line}" for line, said in zip(news, verdicts_on(news)) if said],
    }
    print(f"KTAP version 1\n1..{len(results)}\n# {len(errors)} errors and {len(news)} other lines")
    for number, (name, wrong) in enumerate(results.items(), 1):
        print("".join(f"# {line}\n" for line in wrong) + f"{'not ok' if wrong else 'ok'} {number} {name}")
    return any(results.values())


if __name__ == "__main__":
    sys.exit(main())
