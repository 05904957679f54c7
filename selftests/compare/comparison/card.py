# SPDX-License-Identifier: GPL-2.0-only
"""Card 0's own account of its table, which owes nothing to either driver."""

from collections import Counter

CONTROL = "/run/guest/cx3emu"
ETHERNET, BROADCAST = "1", "ffffffffffff"
MOST_RESERVED, RESERVED_SHARE = 64, 8


def ask(request: str) -> list[str]:
    """As cx3ctl does, without a program to start."""
    reply = b""
    with open(CONTROL, "r+b", buffering=0) as port:
        port.write(f"0 {request}\n".encode())
        while not (b"\n" + reply).endswith(b"\nok\n"):
            if reply.startswith(b"error: ") and reply.endswith(b"\n"):
                raise RuntimeError(f"{request}: {reply.decode()}")
            reply += port.read(65536)
    return reply.decode().splitlines()[:-1]


def can_be_spilled(mac: str) -> bool:
    return int(mac[:2], 16) & 1 == 1 and mac != BROADCAST


def only_the_reserve_is_left() -> bool:
    """In B0: even without mlx4_en's multicast, the table would have no other overflow entry free."""
    shape, *groups = ask("table")
    overflow = heads = int(shape.split()[1]) // 2
    staying: Counter[int] = Counter()
    head = 0
    # The card lists each head, and then its chain.
    for index, gid, protocol, _ in map(str.split, groups):
        head = int(index) if int(index) < heads else head
        staying[head] += not (protocol == ETHERNET and can_be_spilled(gid[20:]))
    needed = sum(max(count - 1, 0) for count in staying.values())
    return needed >= overflow - min(MOST_RESERVED, overflow // RESERVED_SHARE)


def no_rule_could_give_way() -> bool:
    """In DMFS: none is for one of mlx4_en's multicast addresses."""
    matches = [rule.split()[4:] for rule in ask("rules")]
    return not any(len(match) == 2 and match[1].startswith("dst_mac=") and can_be_spilled(match[1][8:])
                   for match in matches)
