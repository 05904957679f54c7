// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "cx3emu/pci/slot.hpp"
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

// Serves a slot to QEMU's x-pci-proxy-dev. Throws std::runtime_error if QEMU breaks the protocol.
class ProxyLink {
public:
    ProxyLink(Socket socket, Slot& slot) : socket_(std::move(socket)), slot_(slot) {}

    void on_input();
    Socket& socket() { return socket_; }

private:
    void handle(int32_t command, std::string_view body);
    void map_memory(std::string_view body);
    Bytes mapped(const Descriptor& file);
    void reply(uint64_t value);

    Socket socket_;
    Slot& slot_;
    std::string input_;
    std::vector<Descriptor> passed_;
    std::vector<std::unique_ptr<RamFile>> ram_;
};

}  // namespace cx3
