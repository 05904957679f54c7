// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "mcg/card.hpp"
#include "mcg/driver_log.hpp"
#include "mcgtool/doctor/device_info.hpp"

namespace mcg {

// The refusals in a log. They are worded at its end, when all is known that it tells of their card.
class LoggedRefusals {
public:
    void add_size_line(const std::string& host, const PhraseMatch& match);
    void add(const std::string& host, const PhraseMatch& match, std::uint64_t times,
             const std::function<Evidence()>& evidence);
    // The match is of kSelfTestPhrase.
    void add_self_test(const std::string& host, const PhraseMatch& match, Evidence evidence);

    // Whether the tests can account for so many of mlx4_ib's lines, which name no group.
    bool tests_explain(std::uint64_t lines) const {
        return has_test_lines_ || (provoked_ != 0 && provoked_ >= lines);
    }

    Findings findings(const std::vector<Card>& live, const DeviceInfo& described) const;

private:
    struct Key {
        std::string host;
        std::string pci_address;
        LoggedRefusal refusal;
        bool names_group = false;  // as our module's lines do

        auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    struct Seen {
        std::uint64_t count = 0;
        std::uint64_t last = 0;  // its place among all the refusals
        std::vector<Evidence> evidence;
    };

    std::map<Key, Seen> seen_;
    std::uint64_t total_ = 0;
    std::map<std::pair<std::string, std::string>, Card> announced_;  // by PCI address and host
    Findings self_tests_;
    std::uint64_t provoked_ = 0;
    bool has_test_lines_ = false;
};

}  // namespace mcg
