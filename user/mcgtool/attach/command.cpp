// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include "mcg/planner.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/attach/run.hpp"
#include "mcgtool/attach/udp.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/traffic/options.hpp"
#include "verbs/payload.hpp"

namespace mcg::attach {
namespace {

struct AttachOptions : traffic::GroupOptions {
    AttachRequest request;
    std::optional<std::string> group;
    bool udp = false;
    std::optional<std::string> peer;
};

UdpRequest udp_request(const AttachOptions& options) {
    if (!options.port.device || !options.peer || !options.request.groups) {
        throw Error::bad_input(
            "--udp needs an interface, --peer and a number of groups, as in 'mcgtool attach eth0 "
            "--udp --groups 100 --peer 192.0.2.2'.");
    }
    if (options.request.qps || options.group || options.join || options.mlid ||
        options.port.gid_index || options.hold_seconds) {
        throw Error::bad_input(
            "--udp goes only with --groups, --peer and --force. The other options are for QPs.");
    }
    return {
        *options.port.device, *options.request.groups, {.peer_name = options.peer}, options.force};
}

std::optional<Gid> named_group(const AttachOptions& options) {
    const std::optional<std::string>& text = options.group;
    if (!text) {
        return std::nullopt;
    }
    const std::optional<Gid> group = Gid::parse(*text);
    if (!group || !group->is_multicast()) {
        throw Error::bad_input(
            "--group takes an MGID such as ff12:401b:ffff::1 or an IPv4 multicast address such as "
            "239.1.2.3, not '{}'.",
            *text);
    }
    if (options.request.groups != 1) {
        throw Error::bad_input("--group names one group, so --groups must be 1.");
    }
    options.require_force(
        fmt::format("this takes places in {} and sends test messages to "
                    "everyone who listens to it",
                    *text));
    return group;
}

Value checked(std::optional<bool> passed) {
    return passed ? Value(*passed).toned(*passed ? Tone::good : Tone::bad)
                  : Value::null("not checked");
}

Value stop_cause_value(const std::optional<Refusal>& refusal) {
    if (!refusal) {
        return Value::null("nothing");
    }
    const std::string_view cause = to_string(refusal->cause);
    if (refusal->by_subnet) {
        return Value(cause).shown_as(
            fmt::format("the subnet ({})", to_string(*refusal->by_subnet)));
    }
    return Value(cause).shown_as(
        fmt::format("{}{}", cause, refusal->inferred ? " (inferred)" : ""));
}

Remedy remedy_for(const verbs::Port& port, const AttachRequest& request,
                  const AttachResult& result) {
    if (result.complete || !result.refusal) {
        return {};
    }
    const Card card = read_card(port.device());
    if (result.refusal->cause == StopCause::table_full) {
        return remedy_for_groups(
            card, std::max(request.groups.value_or(0), result.limits.groups.value_or(0)));
    }
    if (result.refusal->cause != StopCause::group_full) {
        return {};
    }
    if (request.qps > result.limits.qps_per_group) {
        return remedy_for_qps(card, *request.qps);
    }
    return {.advice = request.shared_group
                          ? "Other programs hold the rest of this group: see 'mcgtool groups'."
                          : "The device holds fewer QPs in a group than it advertises."};
}

Record attach_report(const verbs::Port& port, std::optional<verbs::PartitionKey> partition,
                     const AttachRequest& request, const AttachResult& result) {
    const std::optional<verbs::Group>& first = result.first_group;
    const std::optional<Refusal>& refusal = result.refusal;
    const char* member = result.groups > 1 ? "member" : "QP";
    const Remedy remedy = remedy_for(port, request, result);

    Record record(port.name());
    record.add_json("device", port.device().verbs_name)
        .add_json("port", port.number())
        .add_json("port_state", port.state_name())
        .add("group", result.groups > 1 ? "first group" : "group",
             first ? Value(first->mgid.text()) : Value::null("none"))
        .add("mlid", "MLID",
             first ? Value(first->mlid).shown_as(fmt::format("{:#06x}", first->mlid))
                   : Value::null("none"))
        .add("advertised", "advertised",
             request.fills_table()
                 ? count(result.limits.groups, "group")
                 : count(result.limits.qps_per_group, "QP in a group", "QPs in a group"));
    if (request.groups == 1) {
        record.add_json("groups", result.groups);
    } else {
        record.add("groups", "joined", count(result.groups, "group"));
    }
    record
        .add("attached", "attached",
             count(result.attached, member).toned(result.complete ? Tone::good : Tone::bad))
        .add("delivered", "delivered",
             result.delivered
                 ? count(result.delivered, member)
                       .toned(result.delivered == result.attached ? Tone::good : Tone::bad)
                 : Value::null("not checked"))
        .add("stopped_by", "stopped by", stop_cause_value(refusal))
        .add_json("inferred", refusal && refusal->inferred)
        .add_json("subnet_refusal", refusal && refusal->by_subnet
                                        ? Value(to_string(*refusal->by_subnet))
                                        : Value::null())
        .add_json("reason", refusal ? Value(refusal->message) : Value::null())
        .add_json("setting", remedy.setting)
        .add("delivery_stopped", "silent after detach", checked(result.delivery_stopped))
        .add("slots_freed", "slots free again", checked(result.slots_freed));
    if (refusal && !result.complete) {
        record.note(refusal->message, Tone::bad);
    }
    record.add_json("advice", remedy.advice.empty() ? Value::null() : Value(remedy.advice));
    if (!remedy.advice.empty()) {
        record.note(remedy.advice, Tone::warning);
    }
    traffic::add_problems(record, "problems", result.problems);
    traffic::add_partition(record, partition, result.attached != 0 && result.delivered == 0);
    if (!result.delivered) {
        traffic::note_unchecked_delivery(record, port);
    }
    return record;
}

Outcome attach_main(const AttachOptions& options, Console& console) {
    if (options.udp) {
        return attach_udp(udp_request(options));
    }
    if (options.peer) {
        throw Error::bad_input("--peer goes only with --udp.");
    }
    const std::optional<Gid> group = named_group(options);
    AttachRequest request = options.request;
    request.shared_group = group.has_value();
    const verbs::GroupPolicy policy = options.policy(verbs::random_token());
    const StopSource stop;
    const verbs::Port port(options.port);
    options.check_group_count(port, request.groups);

    const auto members = members_on(port, policy, group, stop);
    Progress progress("attaching and detaching", 0, "calls");
    const AttachResult result = run_attach(
        *members, request, traffic::watch(progress, stop), [&](const AttachResult& so_far) {
            options.hold(console, stop, so_far.attached, so_far.groups);
        });
    return {result.status(), attach_report(port, members->infiniband_partition(), request, result)};
}

}  // namespace

cli::Command command() {
    cli::Command command(
        "attach", "prove how many QPs a group holds, and that each receives",
        "Creates UD QPs, attaches them to a group, sends to it and checks that each member got "
        "each message once. It then detaches them and checks that delivery stops and that the "
        "slots are free again.\n"
        "The few messages reach the wire. They go to a random MGID and MLID 0xfffe.");
    AttachOptions& options = command.runs(attach_main);
    command.device(options.port.device);
    command.integer("--qps", "N", options.request.qps, 1, 1 << 16,
                    "Attach N QPs to each group. The default is to fill it and try one more.");
    traffic::add_group_count(command, options.request.groups,
                             "Use M groups. 'max' fills the table and needs --force.");
    command.text("--group", "ADDR", options.group,
                 "Use this MGID or IPv4 multicast address. Needs --force.");
    command.flag("--udp", options.udp,
                 "Join with ordinary sockets on the interface DEV, and not with QPs.");
    command.text("--peer", "ADDR[:PORT]", options.peer,
                 "For --udp: where 'mcgtool bench serve' runs, which sends to the groups.");
    options.add_to(command);
    command.examples = {
        {"attach", "Fill a group to the advertised limit and go one over."},
        {"attach mlx4_0/1 --qps 300", "Check that 300 QPs fit, or learn the setting."},
        {"attach eth0 --udp --groups 100 --peer 192.0.2.2", "Check that sockets hear 100 groups."},
        {"attach --groups max --force", "Count the groups that the table really holds."},
        {"attach --join --group 239.1.2.3 --qps 8 --force",
         "Join the group that mckey would, through the subnet manager."}};
    return command;
}

}  // namespace mcg::attach
