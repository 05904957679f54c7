// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <functional>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "mcg/gid.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::string error_words(int error) {
    return error < 0 && error > -4096 ? fmt::format("{} ({})", error, errno_text(-error))
                                      : std::to_string(error);
}

// IPoIB and rdma_cm put the P_Key in bytes 4 and 5. Without its membership bit, 0 is no partition.
std::optional<unsigned> invalid_pkey_in(std::string_view mgid) {
    const auto gid = Gid::parse(mgid);
    if (!gid || (gid->raw[2] != 0x40 && gid->raw[2] != 0x60)) {
        return std::nullopt;
    }
    const unsigned pkey = gid->raw[4] << 8 | gid->raw[5];
    return (pkey & 0x7fff) == 0 ? std::optional(pkey) : std::nullopt;
}

// IGMP's and MLD's reports, and all routers
bool is_never_listened_to(const Gid& mgid) {
    const bool is_small = std::all_of(&mgid.raw[6], &mgid.raw[15], std::logical_not());
    return mgid.raw[3] == 0x1b && is_small && (mgid.raw[15] == 0x16 || mgid.raw[15] == 2);
}

// Options of MLNX_OFED's mlx4_core that the kernel's has never had
constexpr std::string_view kVendorOptions[] = {
    "block_loopback",    "enable_sys_tune",     "enable_vfs_qos", "fast_drop",
    "high_rate_steer",   "ingress_parser_mode", "log_num_cq",     "log_num_mpt",
    "log_num_mtt",       "log_num_qp",          "log_num_srq",    "log_rdmarc_per_qp",
    "mlx4_en_only_mode", "roce_mode",           "rr_proto",       "set_4k_mtu",
    "ud_gid_type",
};

// The option that a mistyped one meant. With a value, it is only ever one that then loads.
std::optional<std::string> meant_option(const KernelArgument& typed,
                                        std::vector<Assignment> others) {
    std::erase_if(others,
                  [](const Assignment& each) { return !find_parameter(each.argument.name); });
    const bool counts_were_right = !has_bad_vf_counts(others);
    std::vector<std::string> names = parameter_names();
    std::erase_if(names, [&](const std::string& name) {
        std::vector<Assignment> mended = others;
        mended.push_back({{name, typed.value}});
        return last_assignment(others, name) != nullptr ||
               (typed.value && !find_parameter(name)->accepts(typed.value)) ||
               (counts_were_right && has_bad_vf_counts(mended));
    });
    // A word of the name may have been left out.
    const auto words = split(typed.name, "_");
    const auto longer = std::ranges::find_if(names, [&words](const std::string& name) {
        const auto all = split(name, "_");
        return words.size() + 1 == all.size() && words.size() > 2 &&
               std::ranges::all_of(words, [&all](auto word) { return includes(all, word); });
    });
    return longer != names.end() ? *longer : nearest_word(typed.name, names);
}

}  // namespace

// Cards that differ in size or in their fix get a finding each.
Finding group_full(const Card& card) {
    const std::string size =
        card.num_qp_per_mcg ? fmt::format(" at {} QPs", *card.num_qp_per_mcg) : "";
    const std::string fix = remedy_for_full_group(card).advice;
    return {"group-full", Severity::error,
            fmt::format("One multicast group is out of slots{}, so the next QP was refused.", size),
            fix + " 'mcgtool groups' shows who fills the group.", size + fix};
}

Finding table_full(const Card& card) {
    const std::string size =
        card.num_entries ? fmt::format(" of {} entries", *card.num_entries) : "";
    const std::string fix = remedy_for_full_table(card).advice;
    return {"table-full", Severity::error,
            fmt::format("There are too many groups for the table{}. Hash collisions fill it before "
                        "the advertised number. A larger entry (log_mcg_size) will not help.",
                        size),
            fix, size + fix};
}

Finding attach_failed(int error) {
    if (error == -ENOMEM) {
        return kAttachRefused;
    }
    return {"not-capacity", Severity::warning,
            fmt::format("An attach failed with {}. A full group or table gives -12, so resizing "
                        "will not help.",
                        error_words(error)),
            error == -EINVAL ? "Check that the QP is a UD QP, that the MGID and the MLID are "
                               "multicast ones, and that the port is ACTIVE and in the partition."
                             : "Look for a failed firmware command or a reset of the card before "
                               "this line.",
            fmt::format("attach {}", error)};
}

Finding subnet_refused_join(std::string_view mgid, int error, bool send_only) {
    if (const auto pkey = invalid_pkey_in(mgid)) {
        return {"bad-pkey", Severity::error,
                fmt::format("The MGID holds P_Key {:#06x}, which names no partition. This is not a "
                            "capacity problem.",
                            *pkey),
                "Give the port a partition in the subnet manager (opensm's partitions.conf). On a "
                "virtual function, map a valid P_Key to index 0 on the host."};
    }
    if (error == -ENOMEM) {
        return kAttachRefused;
    }
    const Gid group = Gid::parse(mgid).value_or(Gid{});
    if (error == -EINVAL && (send_only || is_never_listened_to(group))) {
        return kSendOnlyJoin;
    }
    if (error == -EINVAL && mgid.ends_with("ffff:ffff")) {
        return kBroadcastRefused;
    }
    const bool silent = error == -ETIMEDOUT || error == -EAGAIN;
    return {"not-capacity", Severity::warning,
            fmt::format("The subnet manager {} a join, with status {}. The card's table plays no "
                        "part in that, so resizing will not help.",
                        silent ? "did not answer" : "refused", error_words(error)),
            silent ? "Check with 'sminfo' that a subnet manager runs and can be reached."
                   : "Its log says why. Usually the group's P_Key, rate or MTU does not suit the "
                     "port, or it has no MLIDs left.",
            fmt::format("join {}", error)};
}

Finding promisc_not_granted(const std::string& interface) {
    return {
        "promisc-not-granted", Severity::warning,
        "Under SR-IOV the driver grants no function unicast promiscuous mode, though it reports "
        "success. A bridge on this interface gets no frames for the addresses behind it.",
        fmt::format("Register each of those addresses: 'bridge fdb add MAC dev {}'. Or use "
                    "macvlan, which registers its own.",
                    interface),
        interface};
}

Finding vf_limit(bool of_qps) {
    const char* name = of_qps ? "mcg_vf_qps" : "mcg_vf_groups";
    return {"vf-limit", Severity::warning,
            fmt::format(
                "A virtual function was refused a join, because it has as many {} as {} allows.",
                of_qps ? "QPs in one group" : "groups", name),
            fmt::format("If it needs more, raise the limit in /sys/module/mlx4_core/parameters/{}, "
                        "which takes effect at once.",
                        name),
            name};
}

Finding too_many_functions(const Card& card, std::uint64_t functions) {
    return {"too-many-functions", Severity::warning,
            fmt::format("Each of a port's {} functions joins its broadcast group, which has fewer "
                        "slots. Those that come last hear no broadcast, and so no ARP.",
                        functions),
            remedy_for_qps(card, functions).advice};
}

Finding firmware_clamp(bool of_entries, bool reduced) {
    const char* limit = of_entries ? "entries (max_mcgs)" : "QPs in a group (max_qp_per_mcg)";
    if (!reduced) {
        return {"firmware-clamp", Severity::info,
                fmt::format("The firmware reports fewer {} than the default table has. The driver "
                            "keeps the default, as the stock driver does.",
                            limit),
                "'mcgtool attach' checks that the size in force works.",
                of_entries ? "default entries" : "default size"};
    }
    return {"firmware-clamp", Severity::warning,
            fmt::format("The firmware allows fewer {} than were asked for, so the driver stepped "
                        "down.",
                        limit),
            "'mcgtool show' gives the limit. Ask for no more than that, or update the firmware.",
            of_entries ? "entries" : "size"};
}

Finding misread_conf(const Assignment& apparent) {
    return Finding{
        "misread-conf", Severity::warning,
        "modprobe does not take from this file the options that it appears to set. A line is "
        "mistyped, or an editor or a paste has changed its bytes.",
        "Type the line again as 'options mlx4_core NAME=VALUE', and save the file as plain "
        "ASCII with LF line ends."}
        .seen_in(evidence_of(apparent));
}

Finding unknown_option(const KernelArgument& option, const std::vector<Assignment>& others) {
    const std::string& name = option.name;
    const Parameter* known = find_parameter(name);
    if (known != nullptr && known->only_ours) {
        return {"unknown-option", Severity::warning,
                fmt::format("The stock driver was loaded, and it ignored {}. Often the initramfs "
                            "still holds the stock driver.",
                            name),
                "Check that 'modinfo mlx4_core' lists the option. If not, install the mlx4-mcg "
                "module for this kernel. Then rebuild the initramfs (update-initramfs -u, or "
                "dracut -f) and reload the driver.",
                name};
    }
    if (name.starts_with('#')) {
        return {"unknown-option", Severity::warning,
                "modprobe knows only comments that take a whole line. The kernel gets these words "
                "as options, and obeys any that it knows.",
                "Move the comment to a line of its own.", "#"};
    }
    if (includes(kVendorOptions, name)) {
        return {"unknown-option", Severity::warning,
                fmt::format("mlx4_core has no option '{}', and the kernel ignores it. It belongs "
                            "to the vendor's driver (MLNX_OFED).",
                            name),
                "Remove it. This driver has nothing that takes its place.", name};
    }
    const auto meant = meant_option(option, others);
    return {"unknown-option", Severity::warning,
            fmt::format("mlx4_core has no option '{}', and the kernel ignores it.", name),
            known != nullptr ? "Write it as NAME=VALUE, with no spaces."
            : meant ? fmt::format("Did you mean {}? It takes {}. If not, remove it.", *meant,
                                  find_parameter(*meant)->takes)
                    : "Remove it. 'modinfo -p mlx4_core' lists the options.",
            name};
}

Finding option_of_wrong_module(const std::string& module, const KernelArgument& option) {
    const Parameter* ours = find_parameter(option.name);
    std::string fix = fmt::format("Remove it. 'modinfo -p {}' lists the options.", module);
    if (ours != nullptr && (!option.value || ours->accepts(option.value))) {
        fix =
            fmt::format("It belongs on a line that starts with 'options mlx4_core', and takes {}.",
                        ours->takes);
    } else if (ours != nullptr) {
        fix =
            fmt::format("Remove it. mlx4_core has such an option, but that takes {}.", ours->takes);
    }
    return {"unknown-option", Severity::warning,
            fmt::format("{} has no option '{}'.", module, option.name), fix,
            module + "." + option.name};
}

Finding option_out_of_range(const KernelArgument& argument) {
    const Parameter* parameter = find_parameter(argument.name);
    const std::string value = argument.value.value_or("");
    const auto number = kernel_integer(value);
    std::string fix = parameter != nullptr
                          ? fmt::format("{} takes {}.", argument.name, parameter->takes)
                          : "'modinfo -p mlx4_core' says what it takes.";
    if (argument.name == kStockSizeParameter && number.value_or(0) < -7) {
        fix += " Lower values are for the vendor's driver. Remove it, or write -1 for DMFS.";
    } else if (argument.name == kSizeParameter && number == MLX4_MCG_STOCK_LOG_SIZE_MAX) {
        fix += " For 505 to 1016 QPs, write the stock log_num_mgm_entry_size=12 instead.";
    } else if (value.size() > 1 && value[0] == '0' && parse_unsigned(value)) {
        fix += " The kernel reads a number that starts with 0 as octal.";
    }
    return {"option-out-of-range", Severity::error,
            fmt::format("This driver refuses to load with {}.", argument.text()), fix,
            argument.name};
}

}  // namespace mcg
