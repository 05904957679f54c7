// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/file_descriptor.hpp"
#include "net/traffic.hpp"

namespace mcg::net {

// A socket that gets the headers of some groups' packets, in the namespace in which it was opened.
// It joins nothing, and makes no interface promiscuous.
class Tap {
public:
    using Handler = std::function<void(std::uint32_t index, Place place, const Flow& flow)>;

    // Of what each interface receives and sends.
    static std::optional<Tap> on_interfaces(const Prefix& groups);
    // Of what IP delivers to one protocol.
    static std::optional<Tap> on_delivery(const Prefix& groups, std::uint8_t protocol);

    // Reads what waits, up to so many packets, and returns how many those were.
    std::size_t read(std::size_t most, const Handler& handle) const;
    // The packets for which it had no room.
    std::uint32_t missed() const;
    int fd() const { return socket_.get(); }

private:
    Tap(FileDescriptor socket, std::uint8_t protocol)
        : socket_(std::move(socket)), protocol_(protocol) {}

    FileDescriptor socket_;
    std::uint8_t protocol_;
};

}  // namespace mcg::net
