// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/apply/journal.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/strings.hpp"

// NOLINTBEGIN(bugprone-exception-escape): the library's macros
namespace mcg::net {

// The kernel's names need not be UTF-8, so its messages are kept in hexadecimal.
static void to_json(nlohmann::json& json, const Message& message) {
    std::string digits;
    for (const char byte : message.bytes) {
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    json = digits;
}

static void from_json(const nlohmann::json& json, Message& message) {
    const auto digits = json.get<std::string>();
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        const auto byte = parse_unsigned(std::string_view(digits).substr(at, 2), 16);
        if (!byte) {
            throw std::invalid_argument("a message is not hexadecimal");
        }
        message.bytes += static_cast<char>(*byte);
    }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkId, netns, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VlanRange, first, last, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tunables, sysctls, ethtool)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedLink, id, is_lost, device, port, lower, master, description,
                                   vlans, addresses, neighbours, tunables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedNamespace, id, cookie, routes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, time, namespaces, links, losses)

}  // namespace mcg::net

namespace mcg {

static void to_json(nlohmann::json& json, const PortFile& file) {
    json = {{"name", file.name}, {"value", file.value}};
    if (file.restricts) {
        json["restricts"] = *file.restricts;
    }
}

static void from_json(const nlohmann::json& json, PortFile& file) {
    json.at("name").get_to(file.name);
    json.at("value").get_to(file.value);
    if (json.contains("restricts")) {
        file.restricts = json.at("restricts").get<unsigned>();
    }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableShape, log_size, log_num)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MachineProcess, pid, started, name, was_stopped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionUse, number, address, driver, machines, has_unseen_user)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReloadJob, probe, before, failure, programs, files, functions,
                                   network)
// NOLINTEND(bugprone-exception-escape)

namespace {

constexpr int kJournalFormat = 1;

}  // namespace

Journal::Journal(Access access, const Sysfs& root)
    : file_(root.path("/run/mcgtool/apply"), "journal.json") {
    if (access == Access::write) {
        file_.lock();
    }
    const auto content = file_.read();
    if (!content) {
        return;
    }
    try {
        const auto json = nlohmann::json::parse(*content);
        if (json.at("format") != kJournalFormat) {
            throw std::invalid_argument("it has another format");
        }
        json.at("jobs").get_to(jobs_);
    } catch (const std::exception& error) {
        throw Error::unavailable(
            "{} tells of an unfinished reload, and cannot be read: {}. Finish it with the mcgtool "
            "that began it, or remove the file and restore the network yourself.",
            path(), error.what());
    }
}

const ReloadJob* Journal::find(const std::string& address) const {
    const auto found = jobs_.find(address);
    return found != jobs_.end() ? &found->second : nullptr;
}

void Journal::put(const std::string& address, const ReloadJob& job) {
    jobs_[address] = job;
    write();
}

void Journal::erase(const std::string& address) {
    jobs_.erase(address);
    write();
}

void Journal::write() {
    if (jobs_.empty()) {
        file_.remove();
        return;
    }
    const nlohmann::json json{{"format", kJournalFormat}, {"jobs", jobs_}};
    file_.replace(json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace mcg
