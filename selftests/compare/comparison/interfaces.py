# SPDX-License-Identifier: GPL-2.0-only
"""What ethtool and bridge would ask of an interface, without a program to start."""

import ctypes
import fcntl
import socket
import struct

SIOCETHTOOL, SET_RINGS, DELETE_RULE, INSERT_RULE, UDP_V4_FLOW = 0x8946, 0x11, 0x31, 0x32, 2
SOL_PACKET, PACKET_ADD_MEMBERSHIP, PACKET_MR_UNICAST = 263, 1, 3
RECEIVE_RING, SEND_RING = 256, 64
# Of a struct ethtool_rxnfc.
SIZE, FLOW_TYPE, DESTINATION_PORT, DESTINATION_PORT_MASK, LOCATION = 192, 16, 30, 102, 176


def ethtool(netdev: str, request: "ctypes.Array[ctypes.c_char]") -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, SIOCETHTOOL, struct.pack("16sP16x", netdev.encode(), ctypes.addressof(request)))


def shrink_rings(netdev: str) -> None:
    """To the driver's minimum. Filling and emptying them is much of what a restart costs."""
    ethtool(netdev, ctypes.create_string_buffer(struct.pack("I16xI8xI", SET_RINGS, RECEIVE_RING, SEND_RING)))


def change_rule(netdev: str, location: int, udp_port: int | None) -> None:
    """Sends that port to ring 0 or, with none, deletes the rule. Unlike ethtool, this reports a refusal."""
    rule = ctypes.create_string_buffer(SIZE)
    struct.pack_into("I", rule, 0, DELETE_RULE if udp_port is None else INSERT_RULE)
    struct.pack_into("I", rule, FLOW_TYPE, UDP_V4_FLOW)
    struct.pack_into(">H", rule, DESTINATION_PORT, udp_port or 0)
    struct.pack_into(">H", rule, DESTINATION_PORT_MASK, 0xFFFF)
    struct.pack_into("I", rule, LOCATION, location)
    ethtool(netdev, rule)


def add_unicast(netdev: str, mac: str) -> socket.socket:
    """As 'bridge fdb add MAC dev NETDEV self', until the socket is closed."""
    holder = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    holder.setsockopt(SOL_PACKET, PACKET_ADD_MEMBERSHIP,
                      struct.pack("iHH8s", socket.if_nametoindex(netdev), PACKET_MR_UNICAST, 6, bytes.fromhex(mac)))
    return holder
