// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/apply/reload.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "mcg/devlink.hpp"
#include "mcg/parameters.hpp"
#include "mcg/sources.hpp"
#include "mlx4_mcg_netlink.h"
#include "mlx4_mcg_size.h"
#include "net/restore/restorer.hpp"

namespace mcg {
namespace {

Card card_at(const std::string& address) {
    return read_card(find_device("pci/" + address));
}

// sysfs gives the driver's directory a new number at each probe, and keeps it through a reload.
std::uint64_t probe_of(const std::string& address) {
    struct stat directory {};
    stat(fmt::format("/sys/bus/pci/devices/{}/mcg", address).c_str(), &directory);
    return directory.st_ino;
}

std::string shape_text(TableShape shape) {
    return fmt::format("{} {}={}", size_setting(shape.log_size), kEntriesParameter, shape.log_num);
}

// Only the stock parameter takes sizes 7 and 12.
TableShape nearest_settable(TableShape shape) {
    return {std::clamp<unsigned>(shape.log_size, MLX4_MCG_LOG_SIZE_MIN, MLX4_MCG_LOG_SIZE_MAX),
            shape.log_num};
}

// A firmware's limit gives the nearest that can be had, as it will at each boot. That is kept,
// unless it is a step back.
std::optional<std::string> why_go_back(const Card& card, TableShape before, TableShape wanted) {
    const auto shape = shape_of(card);
    if (!shape) {
        return card.up ? std::nullopt : std::optional(card.device.name() + " did not come up.");
    }
    const bool retreated =
        (card.limited_by & (MLX4_MCG_LIMITED_BY_MEMORY | MLX4_MCG_LIMITED_BY_REFUSAL)) != 0;
    const bool shrank = shape->log_size < std::min(before.log_size, wanted.log_size) ||
                        shape->log_num < std::min(before.log_num, wanted.log_num);
    if (shape == wanted || !(retreated || shrank)) {
        return std::nullopt;
    }
    return fmt::format("{} came up with {} and not {}, because it is limited by {}.",
                       card.device.name(), shape_text(*shape), shape_text(wanted),
                       join(card.limit_causes(), ", "));
}

class Reloader {
public:
    Reloader(std::string address, ReloadJob job, Journal& journal)
        : address_(std::move(address)), job_(std::move(job)), journal_(journal) {}

    ReloadResult run(TableShape wanted, bool needs_reload) && {
        journal_.put(address_, job_);
        if (job_.failure.empty()) {
            go_forward(wanted, needs_reload);
        }
        if (!job_.failure.empty()) {
            go_back();
        }
        if (!card_at(address_).up) {
            result_.problems.push_back(fmt::format(
                "pci/{} is down. Run 'mcgtool doctor', and then 'mcgtool apply' again, which will "
                "restore the network.",
                address_));
        } else if (restore()) {
            journal_.erase(address_);
        }
        return std::move(result_);
    }

private:
    void set_shape(TableShape shape) const {
        if (shape == nearest_settable(shape)) {
            set_devlink_value(address_, kSizeParameter, shape.log_size);
        }
        set_devlink_value(address_, kEntriesParameter, shape.log_num);
    }

    void reload() {
        for (const FunctionUse& function : job_.functions) {
            withdraw_function(function);
        }
        reload_card(address_);
        result_.reloaded = true;
    }

    void go_forward(TableShape wanted, bool needs_reload) {
        try {
            if (needs_reload) {
                set_shape(wanted);
                reload();
            }
            job_.failure = why_go_back(card_at(address_), job_.before, wanted).value_or("");
        } catch (const Error& error) {
            job_.failure = error.what();
        }
        if (!job_.failure.empty()) {
            // The way back is open without the note, which only saves a second try.
            keep_going([this] { journal_.put(address_, job_); });
        }
    }

    void go_back() {
        result_.failure = job_.failure;
        keep_going([this] {
            const TableShape old = nearest_settable(job_.before);
            const auto now = shape_of(card_at(address_));
            set_shape(now == job_.before ? job_.before : old);
            if (now != old && now != job_.before) {
                reload();
            }
        });
        if (const auto now = shape_of(card_at(address_))) {
            result_.went_back = true;
            result_.failure = fmt::format(
                "{} It has gone back to {}. The configuration still asks for the new size, and the "
                "next boot will try it.",
                job_.failure, shape_text(*now));
        }
    }

    bool keep_going(const std::function<void()>& step) {
        try {
            step();
            return true;
        } catch (const Error& error) {
            result_.problems.emplace_back(error.what());
            return false;
        }
    }

    std::set<unsigned> restore_files() {
        std::set<unsigned> unrestricted;
        for (const PortFile& file : job_.files) {
            if (const int error = restore_port_file(address_, file)) {
                result_.problems.push_back(fmt::format("{} could not be set to {} again: {}.",
                                                       file.name, file.value, errno_text(error)));
                if (file.restricts) {
                    unrestricted.insert(*file.restricts);
                }
            }
        }
        return unrestricted;
    }

    // The host's own network comes before the VFs, each of which takes seconds to start. Returns
    // whether the job is over.
    bool restore() {
        using Hardware = net::Restorer::Hardware;
        std::set<unsigned> unrestricted = restore_files();
        net::Restorer restorer(job_.network);
        restorer.await_hardware({address_});
        unrestricted.merge(restorer.restrict_functions());
        if (!job_.functions.empty()) {
            restorer.restore(Hardware::more_to_come);
        }
        std::vector<std::string> released;
        for (const FunctionUse& function : job_.functions) {
            if (unrestricted.contains(function.number)) {
                result_.problems.push_back(fmt::format(
                    "VF {} lacks some of its settings, so it was not started. Run 'mcgtool apply' "
                    "to try again, or remove {} to give up.",
                    function.number, journal_.path()));
            } else if (keep_going([&function] { release_function(function); })) {
                released.push_back(function.address);
            }
        }
        restorer.await_hardware(released);
        restorer.restore(Hardware::complete);
        std::ranges::move(restorer.problems(), std::back_inserter(result_.problems));
        return released.size() == job_.functions.size();
    }

    std::string address_;
    ReloadJob job_;
    Journal& journal_;
    ReloadResult result_;
};

// The driver takes and tells a VF's Ethernet settings only through the host's interface.
void note_hidden_settings(ReloadJob& job, const Card& card) {
    for (const EthernetPort& port : card.ethernet_ports) {
        const auto is_its_interface = [&](const net::SavedLink& link) {
            return link.device == card.device.pci_address && link.port == port.number;
        };
        if (!job.functions.empty() && std::ranges::none_of(job.network.links, is_its_interface)) {
            job.network.losses.push_back(
                fmt::format("any settings of the VFs on port {}, whose interface is not in sight",
                            port.number));
        }
    }
}

}  // namespace

std::optional<TableShape> shape_of(const Card& card) {
    const auto log_size = card.log_size();
    const auto log_num = card.log_num();
    return card.up && log_size && log_num ? std::optional(TableShape{*log_size, *log_num})
                                          : std::nullopt;
}

ReloadJob prepare_reload(const Card& card, const CardUsers& users, const net::Network& network,
                         const ReloadJob* unfinished) {
    const std::string& address = card.device.pci_address;
    ReloadJob job =
        unfinished != nullptr ? *unfinished : ReloadJob{.files = read_port_files(address, users)};
    // After a new load there is no size to go back to, but the network still waits.
    if (unfinished == nullptr || job.probe != probe_of(address)) {
        job.probe = probe_of(address);
        job.before = shape_of(card).value_or(job.before);
        job.failure.clear();
    }
    job.programs.clear();
    for (const QpOwner& program : users.programs) {
        job.programs.push_back(program.pid.value_or(0));
    }
    // A VF that the job has withdrawn no longer shows who had it.
    for (FunctionUse& now : read_function_uses(card, users)) {
        const auto known = std::ranges::find(job.functions, now.number, &FunctionUse::number);
        if (known == job.functions.end()) {
            job.functions.push_back(std::move(now));
        } else if (!now.driver.empty() &&
                   !std::ranges::equal(now.machines, known->machines, {}, &MachineProcess::pid,
                                       &MachineProcess::pid)) {
            *known = std::move(now);
        }
    }
    if (unfinished == nullptr || (card.up && net::is_untouched(job.network, network))) {
        std::vector<std::string> devices = transformed(job.functions, &FunctionUse::address);
        devices.push_back(address);
        job.network = net::take_snapshot(network, devices);
        note_hidden_settings(job, card);
    }
    return job;
}

bool was_agreed_to(const ReloadJob& job, const ReloadJob& unfinished) {
    const auto is_known = [&unfinished](const FunctionUse& function) {
        const auto known =
            std::ranges::find(unfinished.functions, function.number, &FunctionUse::number);
        return !function.is_held() || (known != unfinished.functions.end() && known->is_held());
    };
    return job.probe == unfinished.probe && std::ranges::all_of(job.functions, is_known) &&
           std::ranges::all_of(job.programs, [&unfinished](std::uint32_t pid) {
               return includes(unfinished.programs, pid);
           });
}

ReloadResult run_reload(const std::string& address, ReloadJob job, TableShape wanted,
                        bool needs_reload, Journal& journal) {
    return Reloader(address, std::move(job), journal).run(wanted, needs_reload);
}

}  // namespace mcg
