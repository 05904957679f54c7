// SPDX-License-Identifier: GPL-2.0-only
#include "net/tap.hpp"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace mcg::net {
namespace {

constexpr int kMostEarly = 4096;
constexpr std::uint32_t kPortsBytes = 4;
constexpr std::uint32_t kV6HeaderBytes = 40;
constexpr std::uint32_t kFragmentHeaderBytes = 8;

// A classic BPF program, whose result is how many bytes of the packet to pass on.
class Filter {
public:
    void add(int code, std::uint32_t operand = 0, std::uint8_t if_so = 0, std::uint8_t if_not = 0) {
        program_.push_back({static_cast<std::uint16_t>(code), if_so, if_not, operand});
    }
    void load(int size, int offset) { add(BPF_LD | size | BPF_ABS, offset); }
    void leave_if(int test, std::uint32_t operand, bool is_so, std::uint32_t bytes = 0) {
        add(BPF_JMP | test | BPF_K, operand, is_so ? 0 : 1, is_so ? 1 : 0);
        add(BPF_RET | BPF_K, bytes);
    }

    void require_groups(const Prefix& groups) {
        constexpr unsigned kWordBits = 32;
        const bool is_v4 = groups.address.is_v4();
        load(BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL);
        leave_if(BPF_JEQ, is_v4 ? ETH_P_IP : ETH_P_IPV6, false);
        for (unsigned bit = 0; bit < groups.length; bit += kWordBits) {
            const std::uint32_t mask = ~0U
                                       << (kWordBits - std::min(groups.length - bit, kWordBits));
            std::uint32_t word = 0;
            groups.address.bytes().copy(reinterpret_cast<char*>(&word), sizeof word, bit / 8);
            load(BPF_W, SKF_NET_OFF + (is_v4 ? 16 : 24) + static_cast<int>(bit / 8));
            add(BPF_ALU | BPF_AND | BPF_K, mask);
            leave_if(BPF_JEQ, ntohl(word) & mask, false);
        }
    }

    // A report of membership is sent to the group too, and a later fragment is no further packet.
    void keep_v4_headers() {
        load(BPF_B, 9);
        leave_if(BPF_JEQ, IPPROTO_IGMP, true);
        load(BPF_H, 6);
        leave_if(BPF_JSET, 0x1fff, true);
        add(BPF_LDX | BPF_B | BPF_MSH);
        add(BPF_MISC | BPF_TXA);
        add(BPF_ALU | BPF_ADD, kPortsBytes);
        add(BPF_RET | BPF_A);
    }

    void keep_v6_headers() {
        load(BPF_B, 6);
        leave_if(BPF_JEQ, IPPROTO_HOPOPTS, true);
        leave_if(BPF_JEQ, IPPROTO_FRAGMENT, false, kV6HeaderBytes + kPortsBytes);
        load(BPF_H, kV6HeaderBytes + 2);
        leave_if(BPF_JSET, 0xfff8, true);
        add(BPF_RET | BPF_K, kV6HeaderBytes + kFragmentHeaderBytes + kPortsBytes);
    }

    bool attach_to(const FileDescriptor& socket) {
        const sock_fprog program{static_cast<unsigned short>(program_.size()), program_.data()};
        return setsockopt(socket.get(), SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) ==
               0;
    }

private:
    std::vector<sock_filter> program_;
};

void set_option(const FileDescriptor& socket, int level, int name, int value) {
    setsockopt(socket.get(), level, name, &value, sizeof value);
}

FileDescriptor open_tap(int family, int type, int protocol) {
    constexpr int kQueueBytes = 2 << 20;
    FileDescriptor socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
    set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, kQueueBytes);
    return socket;
}

template <typename Data>
std::optional<Data> control_data(msghdr& message, int level, int type) {
    for (cmsghdr* each = CMSG_FIRSTHDR(&message); each != nullptr;
         each = CMSG_NXTHDR(&message, each)) {
        if (each->cmsg_level == level && each->cmsg_type == type) {
            Data data{};
            std::memcpy(&data, CMSG_DATA(each), sizeof data);
            return data;
        }
    }
    return std::nullopt;
}

std::uint16_t port_in(std::string_view header, std::uint8_t protocol) {
    return protocol == IPPROTO_UDP && header.size() >= kPortsBytes
               ? static_cast<std::uint16_t>(static_cast<std::uint8_t>(header[2]) << 8 |
                                            static_cast<std::uint8_t>(header[3]))
               : 0;
}

}  // namespace

std::optional<Flow> parse_flow(std::string_view packet) {
    const auto byte = [packet](std::size_t at) { return static_cast<std::uint8_t>(packet[at]); };
    const bool is_v4 = !packet.empty() && byte(0) >> 4 == 4;
    const std::size_t address_bytes = is_v4 ? 4 : 16;
    const std::size_t source = is_v4 ? 12 : 8;
    if (packet.size() < source + 2 * address_bytes) {
        return std::nullopt;
    }
    std::size_t header = is_v4 ? (byte(0) & 0xfU) * 4 : kV6HeaderBytes;
    std::uint8_t protocol = byte(is_v4 ? 9 : 6);
    if (!is_v4 && protocol == IPPROTO_FRAGMENT && packet.size() > header) {
        protocol = byte(header);
        header += kFragmentHeaderBytes;
    }
    return Flow{Ip::of_bytes(packet.substr(source + address_bytes, address_bytes)).value_or(Ip{}),
                Ip::of_bytes(packet.substr(source, address_bytes)).value_or(Ip{}), protocol,
                port_in(packet.substr(std::min(header, packet.size())), protocol)};
}

// With no protocol it gets nothing, until it is bound with its filter in place.
std::optional<Tap> Tap::on_interfaces(const Prefix& groups) {
    FileDescriptor socket = open_tap(AF_PACKET, SOCK_DGRAM, 0);
    set_option(socket, SOL_PACKET, PACKET_AUXDATA, 1);
    Filter filter;
    filter.require_groups(groups);
    groups.address.is_v4() ? filter.keep_v4_headers() : filter.keep_v6_headers();
    const sockaddr_ll all{.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL)};
    if (!filter.attach_to(socket) ||
        bind(socket.get(), reinterpret_cast<const sockaddr*>(&all), sizeof all) != 0) {
        return std::nullopt;
    }
    return Tap(std::move(socket), 0);
}

// A raw socket gets a copy of each packet that the sockets of its protocol are about to be offered.
std::optional<Tap> Tap::on_delivery(const Prefix& groups, std::uint8_t protocol) {
    const Ip& group = groups.address;
    FileDescriptor socket = open_tap(group.family(), SOCK_RAW, protocol);
    Filter filter;
    filter.require_groups(groups);
    if (group.is_v4()) {
        set_option(socket, IPPROTO_IP, IP_PKTINFO, 1);
        filter.keep_v4_headers();
    } else {
        set_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
        filter.add(BPF_RET | BPF_K, kPortsBytes);  // it gets no IP header
    }
    if (!filter.attach_to(socket)) {
        return std::nullopt;
    }
    // That spares the kernel a copy of every other packet. It fails for ff02::, which needs a link.
    if (const sockaddr_storage address = group.socket_address(); groups == Prefix::only(group)) {
        std::ignore =
            bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
    }
    // What came before the filter is thrown away unread.
    for (int left = kMostEarly; left != 0 && recv(socket.get(), nullptr, 0, 0) >= 0;) {
        --left;
    }
    return Tap(std::move(socket), protocol);
}

std::size_t Tap::read(std::size_t most, const Handler& handle) const {
    for (std::size_t count = 0; count < most; ++count) {
        std::array<char, 64> headers{};
        alignas(cmsghdr) std::array<char, 128> control{};
        sockaddr_storage from{};
        iovec piece{headers.data(), headers.size()};
        msghdr message{&from, sizeof from, &piece, 1, control.data(), control.size()};
        const ssize_t size = recvmsg(fd(), &message, 0);
        if (size < 0) {
            return count;
        }
        const std::string_view packet(headers.data(), size);
        if (const auto to = control_data<in6_pktinfo>(message, IPPROTO_IPV6, IPV6_PKTINFO)) {
            handle(to->ipi6_ifindex, Place::delivered,
                   {std::bit_cast<Ip>(to->ipi6_addr), Ip::of_socket_address(from), protocol_,
                    port_in(packet, protocol_)});
            continue;
        }
        auto flow = parse_flow(packet);
        const auto to = control_data<in_pktinfo>(message, IPPROTO_IP, IP_PKTINFO);
        const auto frame = control_data<tpacket_auxdata>(message, SOL_PACKET, PACKET_AUXDATA);
        if (flow && to) {
            handle(to->ipi_ifindex, Place::delivered, *flow);
        } else if (flow && frame) {
            const auto& link = reinterpret_cast<const sockaddr_ll&>(from);
            flow->vlan = frame->tp_vlan_tci & 0xfff;
            handle(link.sll_ifindex,
                   link.sll_pkttype == PACKET_OUTGOING ? Place::leaving : Place::arriving, *flow);
        }
    }
    return most;
}

std::uint32_t Tap::missed() const {
    return socket_memory(fd(), SK_MEMINFO_DROPS);
}

}  // namespace mcg::net
