// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>
#include <concepts>

#include "mcgtool/peer/messages.hpp"

namespace mcg::peer {
namespace {

constexpr std::array<uint8_t, 4> kMagic = {'M', 'C', 'G', 'B'};

Error malformed(std::string_view what) {
    return {ErrorKind::failed,
            fmt::format("the peer does not speak mcgtool's control protocol: {}. Check the address "
                        "and port.",
                        what)};
}

// Calls `each` with a message's fields, in wire order. One list serves writing and reading.
template <typename Body, typename Each>
void visit_fields(Body& m, Each each) {
    using Type = std::remove_const_t<Body>;
    [[maybe_unused]] const auto all = [&each](auto&... field) { (each(field), ...); };
    if constexpr (std::same_as<Type, Failure>) {
        all(m.status, m.text);
    } else if constexpr (std::same_as<Type, TestRequest>) {
        all(m.test, m.token, m.size, m.milliseconds, m.iterations, m.depth, m.members, m.latency,
            m.touch, m.verify, m.join, m.rds_transport, m.endpoints, m.rounds, m.segments,
            m.reliable, m.shared_qp);
    } else if constexpr (std::same_as<Type, PortDescription>) {
        all(m.port.lid, m.port.gid, m.port.mtu, m.port.reads, m.port.ethernet, m.queue_depth,
            m.completions, m.reads_initiated, m.partition, m.segments, m.message_bytes,
            m.qps_per_group);
    } else if constexpr (std::same_as<Type, TargetAddress>) {
        all(m.qpn, m.buffer, m.key, m.gid, m.socket_port);
    } else if constexpr (std::same_as<Type, QpNumbers>) {
        all(m.qpns);
    } else if constexpr (std::same_as<Type, Barrier>) {
        all(m.proceed);
    } else if constexpr (std::same_as<Type, EndReport>) {
        all(m.messages, m.bytes, m.nanoseconds, m.total_messages, m.largest_batch, m.cpu_per_mille,
            m.passive, m.faults.errors, m.faults.lost, m.faults.duplicated, m.faults.invalid,
            m.faults.corrupt, m.faults.examples);
    } else {
        static_assert(std::same_as<Type, Heartbeat>);
    }
}

constexpr size_t most_items(const std::string&) {
    return kLongestText;
}
constexpr size_t most_items(const std::vector<uint32_t>&) {
    return kMostQpNumbers;
}
constexpr size_t most_items(const std::vector<std::string>&) {
    return kMostTexts;
}

constexpr bool is_known(TestKind test) {
    return test <= TestKind::udp;
}
constexpr bool is_known(RdsTransport transport) {
    return transport <= RdsTransport::tcp;
}
constexpr bool is_known(ErrorKind status) {
    return status == ErrorKind::failed || status == ErrorKind::bad_input ||
           status == ErrorKind::unavailable;
}

template <typename Field>
void write_field(std::vector<uint8_t>& frame, const Field& field) {
    if constexpr (std::integral<Field>) {
        for (size_t byte = sizeof(Field); byte > 0; --byte) {
            frame.push_back(static_cast<uint8_t>(static_cast<uint64_t>(field) >> 8 * (byte - 1)));
        }
    } else if constexpr (std::is_enum_v<Field>) {
        frame.push_back(static_cast<uint8_t>(field));
    } else if constexpr (std::same_as<Field, Gid>) {
        frame.insert(frame.end(), field.raw.begin(), field.raw.end());
    } else {
        const size_t count = std::min(field.size(), most_items(field));
        write_field(frame, static_cast<uint16_t>(count));
        for (size_t i = 0; i < count; ++i) {
            write_field(frame, field[i]);
        }
    }
}

uint64_t take_number(std::span<const uint8_t>& rest, size_t bytes, uint64_t limit = UINT64_MAX) {
    if (rest.size() < bytes) {
        throw malformed("a message is too short");
    }
    uint64_t value = 0;
    for (const uint8_t byte : rest.first(bytes)) {
        value = value << 8 | byte;
    }
    if (value > limit) {
        throw malformed("a field is out of range");
    }
    rest = rest.subspan(bytes);
    return value;
}

template <typename Field>
void read_field(std::span<const uint8_t>& rest, Field& field) {
    [[maybe_unused]] const auto read_item = [&rest](auto& item) { read_field(rest, item); };
    if constexpr (std::integral<Field>) {
        const uint64_t limit = std::same_as<Field, bool> ? 1 : UINT64_MAX;
        field = static_cast<Field>(take_number(rest, sizeof(Field), limit));
    } else if constexpr (std::is_enum_v<Field>) {
        field = static_cast<Field>(take_number(rest, 1));
        if (!is_known(field)) {
            throw malformed("a field has an unknown value");
        }
    } else if constexpr (std::same_as<Field, Gid>) {
        std::ranges::for_each(field.raw, read_item);
    } else {
        field.resize(take_number(rest, 2, most_items(field)));
        std::ranges::for_each(field, read_item);
    }
}

template <size_t Index = 0>
Message blank_message(size_t type) {
    if constexpr (Index < std::variant_size_v<Message>) {
        return type == Index ? Message(std::in_place_index<Index>) : blank_message<Index + 1>(type);
    } else {
        throw malformed("a message has an unknown type");
    }
}

}  // namespace

void encode(const Message& message, std::vector<uint8_t>& frame) {
    frame.assign(kMagic.begin(), kMagic.end());
    frame.push_back(kProtocolVersion);
    frame.push_back(static_cast<uint8_t>(message.index()));
    frame.resize(kFrameHeaderBytes);
    const auto write = [&frame](const auto& field) { write_field(frame, field); };
    std::visit([&write](const auto& body) { visit_fields(body, write); }, message);
    const size_t length = frame.size() - kFrameHeaderBytes;
    frame[6] = static_cast<uint8_t>(length >> 8);
    frame[7] = static_cast<uint8_t>(length);
}

std::optional<Decoded> decode(std::span<const uint8_t> input) {
    const auto start = input.first(std::min(input.size(), kMagic.size()));
    if (!std::equal(start.begin(), start.end(), kMagic.begin())) {
        throw malformed("it does not begin with MCGB");
    }
    if (input.size() < kFrameHeaderBytes) {
        return std::nullopt;
    }
    if (input[4] != kProtocolVersion) {
        throw Error::failed(
            "the peer speaks version {} of the control protocol, and this mcgtool version {}. Use "
            "the same release on both hosts.",
            input[4], kProtocolVersion);
    }
    Message message = blank_message(input[5]);
    const size_t length = size_t{input[6]} << 8 | input[7];
    if (length > kLargestBody) {
        throw malformed("a message is too long");
    }
    if (input.size() < kFrameHeaderBytes + length) {
        return std::nullopt;
    }
    std::span<const uint8_t> body = input.subspan(kFrameHeaderBytes, length);
    const auto read = [&body](auto& field) { read_field(body, field); };
    std::visit([&read](auto& blank) { visit_fields(blank, read); }, message);
    if (!body.empty()) {
        throw malformed("a message has bytes left over");
    }
    return Decoded{std::move(message), kFrameHeaderBytes + length};
}

}  // namespace mcg::peer
