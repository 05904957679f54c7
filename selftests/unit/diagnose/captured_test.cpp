// SPDX-License-Identifier: GPL-2.0-only
// Trees that captured/capture took from sysfs in a guest, each beside the findings expected of it.
#include <fmt/format.h>

#include <filesystem>

#include "diagnose/read/live.hpp"
#include "unit/diagnose/diagnosis.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

class ACapturedTree : public testing::Test {
protected:
    static std::string captured(const std::string& name) {
        const auto text =
            Sysfs().bytes(std::filesystem::path(__FILE__).parent_path() / "captured" / name);
        EXPECT_TRUE(text) << "No " << name << ". Run this from the top of the tree.";
        return text.value_or("");
    }

    void unpack(const std::string& name) const {
        const std::string tree = captured(name + ".tree");
        std::string directory;
        for (const std::string_view line : split(tree, "\n")) {
            const std::size_t end = line.find_first_of("= ");
            const std::string path = fmt::format("{}/{}", directory, line.substr(0, end));
            if (line.starts_with('[')) {
                directory = line.substr(1, line.size() - 2);
            } else if (line.at(end) == '=') {
                root.write(path, fmt::format("{}\n", line.substr(end + 1)));
            } else {
                root.link(path, std::string(line.substr(line.rfind(' ') + 1)));
            }
        }
    }

    // For a trouble that the emulated card cannot show.
    void change(const std::string& file, const std::string& from, const std::string& to) const {
        ASSERT_EQ(root.read(file), from + "\n");
        root.write(file, to + "\n");
    }

    std::string findings(const std::function<void()>& meanwhile = [] {}) const {
        std::string all;
        const LiveReading how{.pause = meanwhile, .driver_drops = [this](const std::string& name) {
                                  return name == "eth2" ? dropped_by_driver : 0;
                              }};
        for (const Finding& each : judge(read_live_host(how, root.sysfs()))) {
            all += fmt::format("{}: {}\ncause: {}\nfix: {}\n", to_string(each.severity),
                               each.title(), each.cause, each.fix);
            for (const Evidence& piece : each.evidence) {
                const bool is_inside = piece.source.starts_with(root.path());
                all += fmt::format("evidence: {}: {}\n",
                                   piece.source.substr(is_inside ? root.path().size() : 0),
                                   piece.text);
            }
        }
        return all;
    }

    const FakeRoot root;
    std::uint64_t dropped_by_driver = 0;
};

TEST_F(ACapturedTree, HasAPortOfAnotherTypeThanConfigured) {
    unpack("port_type");
    EXPECT_EQ(findings(), captured("port_type.expected"));
    root.write("/etc/modprobe.d/captured.conf", "options mlx4_core port_type_array=1,1\n");
    EXPECT_EQ(findings(), "");
}

TEST_F(ACapturedTree, HasFewerLanesThanItsCard) {
    unpack("ethernet");
    EXPECT_EQ(findings(), "");
    change("/sys/bus/pci/devices/10000:01:00.0/current_link_width", "8", "4");
    EXPECT_EQ(findings(), captured("ethernet_narrow.expected"));
}

TEST_F(ACapturedTree, HasDropsThatRise) {
    unpack("ethernet");
    dropped_by_driver = 7;
    EXPECT_EQ(findings([this] { dropped_by_driver += 100; }), captured("ethernet_later.expected"));
    EXPECT_EQ(findings(), "");
}

TEST_F(ACapturedTree, ForgivesStrayFramesButNotOneThatTheCardMissed) {
    const std::string counters = "/sys/class/net/eth2/statistics/";
    unpack("ethernet");
    dropped_by_driver = 7;
    EXPECT_EQ(findings([this] { unpack("ethernet_later"); }), "");
    EXPECT_EQ(findings([&] { change(counters + "rx_missed_errors", "0", "1"); }),
              captured("ethernet_missed.expected"));
}

}  // namespace
}  // namespace mcg
