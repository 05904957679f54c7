// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/proxy_link.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <system_error>

namespace cx3 {
namespace {

// The messages are QEMU's C structures, in host byte order.
namespace proxy {
enum Command : int32_t {
    kMemoryMap,
    kReply,
    kConfigWrite,
    kConfigRead,
    kBarWrite,
    kBarRead,
    kInterruptDescriptors,
    kReset,
};

struct Header {
    int32_t command;
    uint32_t padding;
    uint64_t size;
};

struct MemoryMap {
    std::array<uint64_t, 8> addresses;
    std::array<uint64_t, 8> sizes;
    std::array<uint64_t, 8> offsets;
};

struct ConfigAccess {
    uint32_t offset;
    uint32_t value;
    uint32_t size;
};

struct BarAccess {
    uint64_t address;
    uint64_t value;
    uint32_t size;
};
}  // namespace proxy

template <typename Message>
Message decode(std::string_view bytes) {
    if (bytes.size() < sizeof(Message)) {
        throw std::runtime_error("QEMU sent a message that is too short");
    }
    Message message;
    std::memcpy(&message, bytes.data(), sizeof message);
    return message;
}

struct stat status_of(const Descriptor& file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0) {
        throw std::system_error(errno, std::generic_category(), "fstat of the guest's RAM");
    }
    return status;
}

}  // namespace

RamFile::RamFile(const Descriptor& file) {
    const struct stat status = status_of(file);
    const auto size = static_cast<size_t>(status.st_size);
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "mmap of the guest's RAM");
    }
    device_ = status.st_dev;
    inode_ = status.st_ino;
    bytes_ = {static_cast<uint8_t*>(start), size};
}

RamFile::~RamFile() {
    munmap(bytes_.data(), bytes_.size());
}

bool RamFile::is(const Descriptor& file) const {
    const struct stat status = status_of(file);
    return status.st_dev == device_ && status.st_ino == inode_;
}

void ProxyLink::on_input() {
    input_ += socket_.receive(passed_);
    std::string_view rest = input_;
    while (rest.size() >= sizeof(proxy::Header)) {
        const auto header = decode<proxy::Header>(rest);
        if (header.size > sizeof(proxy::MemoryMap)) {
            throw std::runtime_error("QEMU sent a message that is too long");
        }
        if (rest.size() < sizeof header + header.size) {
            break;
        }
        handle(header.command, rest.substr(sizeof header, header.size));
        rest.remove_prefix(sizeof header + header.size);
    }
    input_.erase(0, input_.size() - rest.size());
}

void ProxyLink::handle(int32_t command, std::string_view body) {
    switch (command) {
    case proxy::kMemoryMap:
        map_memory(body);
        passed_.clear();
        return;
    case proxy::kInterruptDescriptors:
        passed_.clear();
        return;
    case proxy::kConfigWrite: {
        const auto access = decode<proxy::ConfigAccess>(body);
        slot_.write_config(access.offset, access.value, access.size);
        return reply(0);
    }
    case proxy::kConfigRead: {
        const auto access = decode<proxy::ConfigAccess>(body);
        return reply(slot_.read_config(access.offset, access.size));
    }
    case proxy::kBarWrite: {
        const auto access = decode<proxy::BarAccess>(body);
        slot_.write(access.address, access.value, access.size);
        return reply(0);
    }
    case proxy::kBarRead: {
        const auto access = decode<proxy::BarAccess>(body);
        return reply(slot_.read(access.address, access.size));
    }
    case proxy::kReset:
        slot_.power_on();
        return reply(0);
    default:
        throw std::runtime_error(fmt::format("QEMU sent the unknown message {}", command));
    }
}

// QEMU sends the same file again with every change of the map. Mapping it once keeps its pages
// faulted in.
Bytes ProxyLink::mapped(const Descriptor& file) {
    for (const auto& known : ram_) {
        if (known->is(file)) {
            return known->bytes();
        }
    }
    return ram_.emplace_back(std::make_unique<RamFile>(file))->bytes();
}

void ProxyLink::map_memory(std::string_view body) {
    const auto map = decode<proxy::MemoryMap>(body);
    std::vector<GuestMemory::Region> regions;
    for (size_t i = 0; i < std::min(passed_.size(), map.sizes.size()); ++i) {
        const Bytes file = mapped(passed_[i]);
        if (map.offsets[i] > file.size() || map.sizes[i] > file.size() - map.offsets[i]) {
            throw std::runtime_error("QEMU sent a memory region that lies outside its file");
        }
        regions.push_back({map.addresses[i], file.subspan(map.offsets[i], map.sizes[i])});
    }
    slot_.memory().set_regions(std::move(regions));
}

void ProxyLink::reply(uint64_t value) {
    const struct {
        proxy::Header header;
        uint64_t value;
    } message{{proxy::kReply, 0, sizeof value}, value};
    socket_.send({reinterpret_cast<const char*>(&message), sizeof message});
}

}  // namespace cx3
