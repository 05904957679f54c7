// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(group_full, "group-full", error, lasting,
    "MGM at index N is full",
    "One multicast group is out of slots, so the next QP was refused.",
    "{REMEDY}")

TROUBLE(table_full, "table-full", error, lasting,
    "No AMGM entries left",
    "There are too many groups for the table. Hash collisions fill it before the advertised "
    "number. A larger entry (log_mcg_size) will not help.",
    "{REMEDY}")

TROUBLE(flow_table_full, "table-full", error, lasting,
    "mcg table is full",
    "In DMFS the firmware has no room for another steering rule. Groups and flow rules share "
    "its table, and neither log_mcg_size nor log_num_mcg changes it.",
    "Use fewer groups or flow rules, or fewer QPs in one group.")

TROUBLE(attach_refused, "attach-refused", warning, passing,
    "multicast attach op failed, err -12",
    "The driver refused a join, most likely because a group or the table is full. The line that "
    "says which is not here.",
    "Look for a line from mlx4_core just before this one, or run 'mcgtool doctor' on that host.")

TROUBLE(nearly_full, "nearly-full", warning, lasting,
    "",
    "The {PART} is {PERCENT} full.",
    "{REMEDY}")

TROUBLE(spilled_group, "spilled-group", warning, lasting,
    "refused, now spilled",
    "Some groups have no entry in the table. They are still received, because the port takes "
    "all multicast for their sake, which costs the host's CPU.",
    "{REMEDY}")

TROUBLE(deaf_for_room, "deaf-group", error, lasting,
    "",
    "An interface has joined a group, and does not receive it for want of room. It will as soon "
    "as room is freed.",
    "{REMEDY} 'mcgtool groups' lists the deaf groups.")

TROUBLE(deaf_unexplained, "deaf-group", error, lasting,
    "",
    "An interface has joined a group and does not receive it. The module does not say why, since "
    "it is of another release than mcgtool.",
    "Reboot into the installed module, and ask again. 'mcgtool groups' lists the deaf groups.")

TROUBLE(card_failed_attach, "not-capacity", error, passing,
    "Attach of QP N failed, not a capacity limit",
    "The card failed a table command, or returned a corrupt entry. Resizing will not help.",
    "Look for 'command 0x.. failed' or a reset before this line. Reload the driver, and update "
    "the firmware if it recurs.")

TROUBLE(cache_mismatch, "cache-mismatch", warning, lasting,
    "MCG cache disagrees with the card",
    "The table cache disagreed with the card and turned itself off. Joins now go at the usual "
    "speed.",
    "Run 'mcgtool config unset mcg_cache', and report the card's firmware version.")

TROUBLE(self_test, "self-test", info, passing,
    "mcgtool: a test provoked the last refusals",
    "'mcgtool attach' or 'mcgtool stress' went past a limit on purpose, in groups of its own.",
    "None. The test's own report has its result.")

TROUBLE(capacity, "capacity", info, lasting,
    "max_mcast_qp_attach, from ibv_devinfo -v",
    "{LIMITS}.",
    "None, unless you need more: 'mcgtool plan --qps N --groups M'.")

TROUBLE(capacity_in_dmfs, "capacity", info, lasting,
    "max_mcast_qp_attach: 244",
    "{NUMBER} QPs per group is no size of the driver's. The card is in DMFS, where the firmware "
    "sets the limit.",
    "To choose a size, remove the request for DMFS.")

TROUBLE(capacity_unknown, "capacity", info, lasting,
    "hca_id, from ibv_devinfo",
    "This is an mlx4 card, but the output leaves out its multicast limits.",
    "Run 'ibv_devinfo -v'.")
