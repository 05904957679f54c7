// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/gid.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/regex.hpp"

namespace mcg {
namespace {

constexpr size_t kIpv4Offset = 12;
constexpr uint8_t kClassD = 0xe0;
constexpr uint8_t kClassMask = 0xf0;

Ipv4 low_word(const Gid& gid) {
    Ipv4 address{};
    std::copy_n(gid.raw.begin() + kIpv4Offset, address.size(), address.begin());
    return address;
}

// RFC 4391: ff1S:401b:PKEY::, then 28 bits of the address. rdma_cm signs with 4001 instead.
bool is_infiniband_ipv4_group(const Gid& gid) {
    const auto& raw = gid.raw;
    return raw[0] == 0xff && raw[2] == 0x40 && (raw[3] == 0x1b || raw[3] == 0x01) &&
           std::all_of(&raw[6], &raw[kIpv4Offset], [](uint8_t byte) { return byte == 0; }) &&
           (raw[kIpv4Offset] & kClassMask) == 0;
}

}  // namespace

std::optional<Gid> Gid::parse(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        return std::nullopt;
    }
    static const Regex hex_digits("^[[:xdigit:]]{32}$");
    static const Regex four("....");
    std::string written(text);
    if (hex_digits.occurs_in(text)) {
        written = four.replace(written, R"(:\0)").substr(1);
    }
    if (Ipv4 address{}; inet_pton(AF_INET, written.c_str(), address.data()) == 1) {
        return mapped(address);
    }
    Gid gid;
    return inet_pton(AF_INET6, written.c_str(), gid.raw.data()) == 1 ? std::optional(gid)
                                                                     : std::nullopt;
}

Gid Gid::mapped(Ipv4 address) {
    Gid gid;
    gid.raw[10] = gid.raw[11] = 0xff;
    std::ranges::copy(address, gid.raw.begin() + kIpv4Offset);
    return gid;
}

Gid Gid::rdma_cm_infiniband(Ipv4 address, uint16_t pkey) {
    // A group's P_Key always has the full-membership bit.
    Gid gid{{0xff, 0x12, 0x40, 0x01, static_cast<uint8_t>(pkey >> 8 | 0x80),
             static_cast<uint8_t>(pkey)}};
    address[0] &= static_cast<uint8_t>(~kClassMask);
    std::ranges::copy(address, gid.raw.begin() + kIpv4Offset);
    return gid;
}

Gid Gid::rdma_cm_roce_v1(Ipv4 address) {
    Gid gid = mapped(address);
    gid.raw[0] = 0xff;
    gid.raw[1] = 0x0e;
    return gid;
}

bool Gid::is_mapped() const {
    return *this == mapped(low_word(*this));
}

bool Gid::is_multicast() const {
    return raw[0] == 0xff || ipv4_group().has_value();
}

std::optional<Ipv4> Gid::ipv4_group() const {
    Ipv4 address = low_word(*this);
    if (is_infiniband_ipv4_group(*this)) {
        address[0] |= kClassD;
        return address;
    }
    if ((address[0] & kClassMask) == kClassD &&
        (is_mapped() || *this == rdma_cm_roce_v1(address))) {
        return address;
    }
    return std::nullopt;
}

bool Gid::answers_to(const Gid& wanted) const {
    return *this == wanted || (wanted.is_mapped() && ipv4_group() == low_word(wanted));
}

std::string Gid::text() const {
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    return inet_ntop(AF_INET6, raw.data(), buffer.data(), buffer.size());
}

std::string Gid::hex() const {
    return fmt::format("{:02x}", fmt::join(raw, ""));
}

std::string to_string(Ipv4 address) {
    return fmt::format("{}.{}.{}.{}", address[0], address[1], address[2], address[3]);
}

}  // namespace mcg
