// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/apply/change.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg {
namespace {

std::string function_text(const FunctionUse& function) {
    std::string text = fmt::format("VF {} at {}, under {}", function.number, function.address,
                                   function.driver.empty() ? "no driver" : function.driver);
    for (const MachineProcess& machine : function.machines) {
        text += fmt::format(", held by {}[{}]", machine.name, machine.pid);
    }
    return function.has_unseen_user
               ? text + ", held by a virtual machine that cannot be paused from here"
               : text;
}

Record users_record(const CardChange& change) {
    std::vector<Value> programs;
    std::vector<Value> interfaces;
    std::vector<Value> functions;
    Record record;
    const auto list = [&record](std::vector<Value>& values, const char* label, const Record& json,
                                const std::string& text) {
        record.add_text(label, text);
        values.emplace_back(json);
    };
    for (const QpOwner& each : change.users.programs) {
        list(programs, each.pid ? "process" : "module",
             Record()
                 .add_json("pid", each.pid)
                 .add_json("process", each.process)
                 .add_json("kernel", each.kernel),
             each.kernel.value_or(each.text()));
    }
    for (const auto& [name, addresses] : change.users.interfaces) {
        list(interfaces, "interface",
             Record().add_json("name", name).add_json("addresses", Value::lines(addresses)),
             addresses.empty() ? name : name + " with " + join(addresses, ", "));
    }
    for (const FunctionUse& each : change.job.functions) {
        list(functions, "function",
             Record()
                 .add_json("vf", each.number)
                 .add_json("pci", each.address)
                 .add_json("driver", each.driver.empty() ? Value::null() : each.driver)
                 .add_json("held", each.is_held()),
             function_text(each));
    }
    if (change.unseen_groups != 0) {
        record.add_text("unseen", "whoever is in its " +
                                      count(change.unseen_groups, "group").text() +
                                      ", such as a program that is out of sight");
    }
    return record.add_json("processes", Value::list(std::move(programs)))
        .add_json("interfaces", Value::list(std::move(interfaces)))
        .add_json("virtual_functions", Value::list(std::move(functions)))
        .add_json("unseen_groups", change.unseen_groups);
}

Record change_record(const CardChange& change) {
    const Card& card = change.card;
    Record record(fmt::format("{} (pci/{})", card.device.name(), card.device.pci_address));
    record.add_json("device", card.device.name()).add_json("pci", card.device.pci_address);
    Record sizes;
    for (const CardSize& size : change.sizes) {
        std::string text = is_in_force(size)
                               ? fmt::format("{}, as configured", size.in_force)
                               : fmt::format("{}, configured {}", size.in_force, size.configured);
        if (size.awaits_reload() && size.next_reload != size.configured) {
            text += fmt::format(", which replaces devlink's pending {}", size.next_reload);
        }
        record.add_text(size.name, text);
        sizes.add_json(size.name,
                       Record()
                           .add_json("before", size.in_force)
                           .add_json("configured", size.configured)
                           .add_json("in_force", size.name == kSizeParameter ? card.log_size()
                                                                             : card.log_num()));
    }
    if (change.sizes.empty()) {
        record.add_text("a group holds", count(card.up ? card.num_qp_per_mcg : std::nullopt, "QP"));
    }
    record.add_json("sizes", sizes)
        .add_json("needs_reload", change.needs_reload)
        .add_json("too_small", change.too_small)
        .add_json("unfinished", change.is_unfinished)
        .add_json("reloaded", change.result.reloaded)
        .add_json("went_back", change.result.went_back)
        .add_json("failure", change.failure)
        .add_json("cannot_restore", Value::lines(change.job.network.losses))
        .add_json("not_restored", Value::lines(change.result.problems));
    if (change.is_unfinished) {
        record.add_text("unfinished", "an earlier apply was cut short");
    }
    for (const std::string& loss : change.job.network.losses) {
        record.add_text("cannot restore", Value(loss).toned(Tone::warning));
    }
    return change.breaks_something()
               ? record.add("breaks", "A reload interrupts:", users_record(change))
               : record.add_json("breaks", Value::null());
}

}  // namespace

Record changes_record(const std::vector<CardChange>& changes) {
    return Record().add("devices", "", Value::sections(transformed(changes, change_record)));
}

}  // namespace mcg
