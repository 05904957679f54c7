// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>

#include "lib/host/file_descriptor.hpp"
#include "lib/host/stop_source.hpp"
#include "lib/verbs/ip_address.hpp"

namespace mcg {

constexpr uint16_t kControlPort = 18530;

// Both throw cannot_run.
FileDescriptor connect_to(const IpAddress& server, std::chrono::seconds timeout,
                          const StopSource& stop);
FileDescriptor listen_on(const IpAddress& address);

// Waits for the next client. Owns nothing once a stop is requested.
FileDescriptor accept_from(const FileDescriptor& listener, const StopSource& stop);

}  // namespace mcg
