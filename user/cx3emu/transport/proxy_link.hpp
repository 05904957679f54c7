// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "cx3emu/pci/card.hpp"
#include "cx3emu/transport/socket.hpp"

namespace cx3 {

// A whole file of guest RAM, mapped into this process.
class RamFile {
public:
    explicit RamFile(const Descriptor& file);
    RamFile(const RamFile&) = delete;
    RamFile& operator=(const RamFile&) = delete;
    ~RamFile();

    bool is(const Descriptor& file) const;
    Bytes bytes() const { return bytes_; }

private:
    dev_t device_;
    ino_t inode_;
    Bytes bytes_;
};

// Serves a card to QEMU's x-pci-proxy-dev. Throws std::runtime_error if QEMU breaks the protocol.
class ProxyLink {
public:
    ProxyLink(int fd, Card& card) : socket_(fd), card_(card) {}

    void on_input();
    Socket& socket() { return socket_; }

private:
    void handle(int32_t command, std::string_view body);
    void map_memory(std::string_view body);
    Bytes mapped(const Descriptor& file);
    void reply(uint64_t value);

    Socket socket_;
    Card& card_;
    std::string input_;
    std::vector<Descriptor> passed_;
    std::vector<std::unique_ptr<RamFile>> ram_;
};

}  // namespace cx3
