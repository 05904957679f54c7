// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(card_reset, "card-reset", error, passing,
    "device is going to be reset",
    "The card stopped answering or reported an internal error, upon which the driver resets it. "
    "That ends every QP and membership, so programs must be restarted.",
    "Update the card's firmware and the BIOS, check the card's cooling, and look for PCIe "
    "errors: AER in the kernel log, and the DevSta line of 'lspci -vv'.")

TROUBLE(reset_failed, "card-reset", error, lasting,
    "Fail to reset HCA",
    "The card stopped answering or reported an internal error. The reset failed, so the card is "
    "still down.",
    "Switch the host off and on. Then update the card's firmware and the BIOS, check the card's "
    "cooling and seating, and look for PCIe errors (AER) in the kernel log.")

TROUBLE(reset_left_links_down, "card-reset", error, lasting,
    "",
    "The card was reset after an error, and its interfaces came back down and without their "
    "addresses.",
    "Configure them again, as with 'ifup {INTERFACE}' or 'ip link set {INTERFACE} up', and "
    "restart the programs that used the card. If it recurs, update the firmware and check the "
    "card's cooling.")

TROUBLE(card_down, "card-down", error, lasting,
    "",
    "The driver has the card, but could not restart it. It carries no traffic.",
    "The kernel log says why. {RELOAD}")

TROUBLE(driver_error, "driver-error", warning, passing,
    "any other error of mlx4_core, mlx4_en, mlx4_ib or IPoIB",
    "The driver logged an error that doctor has no rule for. It is not one of the messages of a "
    "full group or table.",
    "Read the log around the first such line, since later errors often follow from it.")

TROUBLE(unjudged_lines, "unjudged-lines", info, lasting,
    "any other line of those drivers",
    "These lines are in the sources of no driver that doctor knows, and their level does not "
    "say whether they are errors.",
    "Read them yourself, or give doctor a log with levels, as 'dmesg -x' prints it.")
