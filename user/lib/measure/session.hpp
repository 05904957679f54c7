// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>

#include "lib/measure/admission.hpp"
#include "lib/measure/end.hpp"

namespace mcg {

// Where this host's end of a test runs.
struct Site {
    PortChoice port;
    // For rds within one host.
    std::optional<IpAddress> rds_address;
    // How long the peer may be silent, or the fabric idle.
    std::chrono::seconds timeout{10};
};

// Runs one test as the client: against the peer, or else against a thread of this process.
Measurement measure(const Request& request, const Site& site, const std::optional<IpAddress>& peer,
                    const StopSource& stop, const ProgressHook& progress);

// Runs the test that a client asks for, and returns the request. The port is opened for this test
// alone, so a client's keys reach no memory but its own test's. The client is told of any error.
Request serve_client(Channel& channel, const Site& site, const ServerCaps& caps);

}  // namespace mcg
