#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0-only
"""A client of the mlx4_mcg family that shares nothing with the module or mcgtool.

The numbers are written out, so renumbering the contract fails the tests.

  table PCI              the summary, as NAME=VALUE words
  cards                  the devices that a dump of tables names
  groups PCI             a line per group, as 'cx3ctl table' prints it
  group-details PCI      a line of NAME=VALUE words per group
  waiting PCI            the same for each join that has no slot
  functions PCI          the same for the host and each VF
  refusals PCI           the same for each of the last refusals
  rules PCI              in DMFS, a line "PORT PRIORITY QPN FIELD..." for each rule
  paused-dump PCI FILE LINE   writes LINE to FILE after the first page
  stalled-dump PCI            says 'stalled' after the first page, and reads on at SIGUSR1
  keep-dumping PCI FILE       dumps without end, and creates FILE whenever it finds a group
  events                 'listening', then a line of words per event
  malformed PCI          the errno of each bad request, then seeded garbage
  serve                  for each line "REQUEST PCI FILE", writes FILE and says "BYTES [ERRNO]"
"""

import errno
import os
import signal
import socket
import struct
import sys

GET_TABLE, GET_GROUPS = 1, 2
LISTS = {"waiting": 6, "functions": 7, "refusals": 8}
EVENTS = {3: "group_full", 4: "table_full", 5: "high_water", 9: "vf_limit", 10: "foreign_address"}
DEVICE = 2
NAMES = """- pad device asked_log_size asked_log_num steering entry_size qps_per_group entries
    icm_bytes max_qps_per_group max_groups limited_by heads heads_used overflow overflow_used
    fullest fullest_peak attaches detaches refused_group_full refused_table_full refused_firmware
    refused_corrupt cache_state cache_bytes cache_hits cache_misses cache_checks cache_mismatches
    index gid protocol port unicast member_count members qpn scope used capacity
    state spilled deaf ethernet_port macs macs_max vlans vlans_max multicast_listeners
    unicast_listeners filter_bypassed function member_functions vfs vf_groups vf_qps host_reserve
    refused_vf_groups refused_vf_qps refused_host_reserve ports groups memberships refused
    promisc_denied cause time pid comm match member_priorities inferred missed
    refused_foreign_address vf_isolation spill resets up_since groups_peak""".split()
MATCH_NAMES = """- rule_type dst_mac src_mac ether_type vlan gid dst_qpn ipv4 dst_ip src_ip tcp udp
    dst_port src_port vxlan vni more""".split()
ARRAYS = {"members": "I", "member_functions": "B", "member_priorities": "H"}
REQUEST, ACK, DUMP_INTR, DUMP = 0x1, 0x4, 0x10, 0x300
NLMSG_ERROR, NLMSG_DONE = 2, 3
NETLINK_GENERIC, SOL_NETLINK, ADD_MEMBERSHIP = 16, 270, 1
CONTROLLER, GET_FAMILY, FAMILY_ID, FAMILY_NAME, MCAST_GROUPS, MCAST_GROUP_ID = 16, 3, 1, 2, 7, 2


def attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def split_attributes(data: bytes) -> list[tuple[int, bytes]]:
    found = []
    while data:
        length, kind = struct.unpack_from("HH", data)
        found.append((kind & 0x3fff, data[4:length]))
        data = data[(length + 3) & ~3:]
    return found


def number(value: bytes) -> int:
    return int.from_bytes(value, sys.byteorder)


def match_field(kind: int, payload: bytes) -> str:
    name, half = MATCH_NAMES[kind], len(payload) // 2
    if name == "rule_type":
        return f"{name}={number(payload)}"
    value, mask = payload[:half], payload[half:]
    return name + (f"={value.hex()}" if value else "") + (f"/{mask.hex()}" if mask.strip(b"\xff") else "")


def decode(message: bytes) -> dict[str, str]:
    def text(name: str, value: bytes) -> str:
        if name in ("device", "comm"):
            return value.rstrip(b"\0").decode()
        if name == "gid":
            return value.hex()
        if name in ARRAYS:
            return ",".join(str(each) for (each,) in struct.iter_unpack(ARRAYS[name], value))
        if name == "match":
            return ",".join(match_field(*field) for field in split_attributes(value))
        return str(number(value)) if value else "yes"

    found: dict[str, str] = {}
    for kind, value in split_attributes(message[4:]):
        if NAMES[kind] == "ethernet_port":
            nest = decode(bytes(4) + value)
            port = nest.pop("port")
            found |= {f"port{port}.{name}": each for name, each in nest.items()}
        elif NAMES[kind] != "pad":
            found[NAMES[kind]] = text(NAMES[kind], value)
    return found


def words(message: bytes) -> str:
    return " ".join(f"{name}={value}" for name, value in decode(message).items())


class Client:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC)
        self.socket.settimeout(120)
        self.replies: list[bytes] = []
        self.interrupted = False
        self.family = CONTROLLER
        family = self.ask(GET_FAMILY, 0, attribute(FAMILY_NAME, b"mlx4_mcg\0"))[0]
        found = dict(split_attributes(family[4:]))
        self.family = number(found[FAMILY_ID])
        group = dict(split_attributes(split_attributes(found[MCAST_GROUPS])[0][1]))
        self.event_group = number(group[MCAST_GROUP_ID])

    def send(self, command: int, flags: int, payload: bytes) -> None:
        self.replies = []
        self.socket.send(struct.pack("IHHIIBBH", 20 + len(payload), self.family,
                                     REQUEST | ACK | flags, 1, 0, command, 1, 0) + payload)

    def read_page(self) -> bool:
        """True if more follow."""
        page = self.socket.recv(65536)
        while page:
            length, kind, flags = struct.unpack_from("IHH", page)
            self.interrupted |= bool(flags & DUMP_INTR)
            if kind in (NLMSG_ERROR, NLMSG_DONE):
                if error := -struct.unpack_from("i", page, 16)[0]:
                    raise OSError(error, os.strerror(error))
                return False
            self.replies.append(page[16:length])
            page = page[(length + 3) & ~3:]
        return True

    def ask(self, command: int, flags: int, payload: bytes) -> list[bytes]:
        self.send(command, flags, payload)
        while self.read_page():
            pass
        return self.replies

    def outcome(self, command: int, flags: int, payload: bytes) -> str:
        try:
            self.ask(command, flags, payload)
        except OSError as error:
            return errno.errorcode[error.errno or errno.ETIMEDOUT]
        return "OK"


def send_malformed(client: Client, device: bytes) -> None:
    payloads = {
        "nameless": b"",
        "unknown": attribute(DEVICE, b"0000:ff:1f.7\0"),
        "unterminated": attribute(DEVICE, b"abcd"),
        "empty": attribute(DEVICE, b""),
        "long": attribute(DEVICE, b"a" * 4000 + b"\0"),
        "foreign": device + attribute(200, bytes(4)),
        "truncated": device[:8],
    }
    for name, payload in payloads.items():
        print(name, client.outcome(GET_TABLE, 0, payload), client.outcome(GET_GROUPS, DUMP, payload))
    print("undumped", client.outcome(GET_GROUPS, 0, device))
    print("event", client.outcome(3, 0, device))

    state = 1
    for _ in range(500):
        state = state * 6364136223846793005 + 1442695040888963407 & (1 << 64) - 1
        command, dump, place, value = (state >> 32).to_bytes(4, "little")
        garbled = bytearray(device)
        garbled[place % len(garbled)] = value
        client.outcome(command % 11, DUMP * (dump & 1), bytes(garbled))
    print("after", client.outcome(GET_TABLE, 0, device))


def main(request: str, name: str = "", file: str = "", line: str = "") -> None:
    client = Client()
    device = attribute(DEVICE, name.encode() + b"\0")
    if request == "table":
        print(words(client.ask(GET_TABLE, 0, device)[0]))
    elif request == "cards":
        print(*(decode(table)["device"] for table in client.ask(GET_TABLE, DUMP, b"")))
    elif request == "groups":
        for group in map(decode, client.ask(GET_GROUPS, DUMP, device)):
            print(group["index"], group["gid"], group["protocol"], group["members"])
    elif request == "group-details":
        print(*map(words, client.ask(GET_GROUPS, DUMP, device)), sep="\n")
    elif request in LISTS:
        for item in client.ask(LISTS[request], DUMP, device):
            print(words(item))
    elif request == "rules":
        for group in map(decode, client.ask(GET_GROUPS, DUMP, device)):
            plain = f"dst_mac={group['gid'][20:]}" if group["protocol"] == "1" else f"gid={group['gid']}"
            for qpn, priority in zip(group["members"].split(","), group["member_priorities"].split(",")):
                print(group.get("port", 0), priority, qpn, *group.get("match", plain).split(","))
    elif request == "paused-dump":
        client.send(GET_GROUPS, DUMP, device)
        pages = 1
        more = client.read_page()
        with open(file, "w", encoding="ascii") as stream:
            stream.write(line)
        while more:
            more = client.read_page()
            pages += 1
        print(f"groups={len(client.replies)} paged={pages > 2} interrupted={client.interrupted}")
    elif request == "stalled-dump":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        client.send(GET_GROUPS, DUMP, device)
        print("stalled" if client.read_page() else "ended", flush=True)
        signal.sigwait([signal.SIGUSR1])
        client.socket.settimeout(2)
        while client.read_page():
            pass
    elif request == "keep-dumping":
        while True:
            client.outcome(GET_TABLE, DUMP, b"")
            if client.outcome(GET_GROUPS, DUMP, device) == "OK" and client.replies:
                os.close(os.open(file, os.O_CREAT, 0o644))
    elif request == "events":
        client.socket.setsockopt(SOL_NETLINK, ADD_MEMBERSHIP, client.event_group)
        print("listening", flush=True)
        while client.read_page():
            event = client.replies.pop()
            print(EVENTS[event[0]], words(event), flush=True)
    elif request == "malformed":
        send_malformed(client, device)
    else:
        sys.exit(__doc__)


def serve() -> None:
    for request, name, file in filter(None, map(str.split, sys.stdin)):
        complaint = ""
        with open(file, "w", encoding="utf-8") as answer:
            sys.stdout = answer
            try:
                main(request, name)
            except OSError as error:
                complaint = errno.errorcode[error.errno or errno.ETIMEDOUT]
            print(answer.tell(), complaint, file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    try:
        serve() if sys.argv[1:] == ["serve"] else main(*sys.argv[1:])
    except OSError as failure:
        sys.exit(errno.errorcode[failure.errno or errno.ETIMEDOUT])
