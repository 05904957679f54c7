// SPDX-License-Identifier: GPL-2.0-only
#include "net/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "base/file_descriptor.hpp"

namespace mcg::net {
namespace {

// The kernel writes all that the driver has, however many it was asked for, and their number
// changes with the rings. mlx4_en has under 4000.
constexpr std::size_t kMostCounters = 8192;

struct CounterNames {
    std::uint32_t command = ETHTOOL_GSTRINGS;
    std::uint32_t set = ETH_SS_STATS;
    std::uint32_t count = 0;
    std::array<std::array<char, ETH_GSTRING_LEN>, kMostCounters> names{};
};

struct CounterValues {
    std::uint32_t command = ETHTOOL_GSTATS;
    std::uint32_t count = 0;
    std::array<std::uint64_t, kMostCounters> values{};
};

}  // namespace

int call_ethtool(const std::string& interface, void* request) {
    const FileDescriptor any(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq call{};
    interface.copy(call.ifr_name, IFNAMSIZ - 1);
    call.ifr_data = static_cast<char*>(request);
    return ioctl(any.get(), SIOCETHTOOL, &call) < 0 ? errno : 0;
}

std::optional<std::uint64_t> driver_counter(const std::string& interface, const std::string& name) {
    ethtool_drvinfo driver{.cmd = ETHTOOL_GDRVINFO};
    const auto names = std::make_unique<CounterNames>();
    const auto values = std::make_unique<CounterValues>();
    if (call_ethtool(interface, &driver) != 0 || driver.n_stats > kMostCounters / 2 ||
        call_ethtool(interface, names.get()) != 0 || call_ethtool(interface, values.get()) != 0 ||
        names->count != values->count) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < names->count; ++i) {
        if (name == names->names.at(i).data()) {
            return values->values.at(i);
        }
    }
    return std::nullopt;
}

}  // namespace mcg::net
