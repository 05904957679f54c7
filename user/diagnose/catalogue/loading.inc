// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(option_out_of_range, "option-out-of-range", error, lasting,
    "bad log_mcg_size: N; not in legal range",
    "This driver refuses to load with {SETTING}.",
    "{OPTION} takes {VALUES}.")

TROUBLE(bad_vf_counts, "option-out-of-range", error, lasting,
    "Requested more VF's than allowed",
    "This driver starts no card with these numbers of virtual functions.",
    "Each number of probe_vf must be at most its counterpart in num_vfs, so give both in the "
    "same form: one number, or three. A port takes 64 VFs and a card 126.")

TROUBLE(unsigned_module, "unsigned-module", error, lasting,
    "Key was rejected by service",
    "The kernel takes only modules signed with a key that it trusts, as under Secure Boot.",
    "Sign the module and enrol the key. DKMS signs for you: run 'mokutil --import "
    "/var/lib/dkms/mok.pub', reboot, and confirm on the console.")

TROUBLE(some_unsigned_module, "unsigned-module", warning, lasting,
    "Loading of unsigned module is rejected",
    "The kernel rejected a module that is not signed with a key that it trusts, as under Secure "
    "Boot. Its line does not say which, but 'modprobe mlx4_core' tells whether it was this "
    "one.",
    "If so, enrol the key with which DKMS signs: run 'mokutil --import /var/lib/dkms/mok.pub', "
    "reboot, and confirm on the console.")

TROUBLE(symbol_mismatch, "symbol-mismatch", error, lasting,
    "disagrees about version of symbol; Unknown symbol",
    "Modules from different builds are mixed: mlx4_core, mlx4_ib, mlx4_en and the kernel must "
    "match.",
    "Compare the paths from 'modinfo -n mlx4_core mlx4_ib mlx4_en'. Remove leftovers of a "
    "vendor's package, rebuild the module for the running kernel, then run depmod and rebuild "
    "the initramfs.")

TROUBLE(icm_memory, "icm-memory", error, lasting,
    "Failed to map MCG context memory",
    "The card's tables did not fit in the host's memory, so the driver gave up. The multicast "
    "table takes 8 MiB by default, and 128 MiB in DMFS.",
    "Give the host more memory (for a kdump kernel, a larger crashkernel=). Or lower "
    "log_mcg_size and log_num_mcg, and remove a request for DMFS.")

TROUBLE(probe_failed, "probe-failed", error, lasting,
    "probe of ADDRESS failed with error",
    "The driver could not start the card.",
    "The lines from mlx4_core before this one say why. Try it with no options, and with "
    "debug_level=1 for more.")

TROUBLE(probe_failed_for_cause, "probe-failed", error, lasting,
    "the same, after another error",
    "The driver could not start the card. The first line of the evidence gives the cause.",
    "If it names an interrupt, check that the platform or the hypervisor gives the card MSI-X. "
    "Otherwise update the firmware, and try the driver with no options and with debug_level=1.")

TROUBLE(driver_not_loaded, "driver-not-loaded", error, lasting,
    "",
    "No driver runs this card.",
    "Run 'modprobe mlx4_core', and then this again if it fails.")

TROUBLE(blacklisted, "blacklisted", info, lasting,
    "",
    "mlx4_core is blacklisted, so it is not loaded when the card is found.",
    "If that is not meant, remove the line and rebuild the initramfs.")

TROUBLE(vendor_driver, "vendor-driver", warning, lasting,
    "Mellanox ConnectX core driver v4.9-7.1.0",
    "The vendor's driver (MLNX_OFED) is in use. The mlx4-mcg module and its log_mcg_size do not "
    "apply to it.",
    "Size the table with that driver's log_num_mgm_entry_size, or remove it and go back to the "
    "kernel's driver.")

TROUBLE(stock_driver, "stock-driver-loaded", info, lasting,
    "",
    "The stock mlx4_core is loaded. It ignores log_mcg_size and log_num_mcg, and does not show "
    "how full its table is.",
    "Install the mlx4-mcg module for this kernel, if you need those.")

TROUBLE(stock_instead_of_ours, "stock-driver-loaded", warning, lasting,
    "mlx4-mcg: loaded the stock mlx4_core instead",
    "The stock mlx4_core is loaded, although the mlx4-mcg module is installed. It ignores "
    "log_num_mcg and the mcg_ options, and does not show how full its table is.",
    "'mlx4-mcg-dkms status' says why, and what to do. Once the module is ready for this kernel, "
    "reboot.")

TROUBLE(next_boot_stock, "next-boot-stock", warning, lasting,
    "",
    "The newest kernel, {KERNEL}, will boot without the mlx4-mcg module.",
    "Before you reboot, run 'mlx4-mcg-dkms status', which says why and what to do.")

TROUBLE(size_lost, "size-lost", warning, lasting,
    "",
    "The card is configured with {SETTING}, which the stock driver cannot give one card, so it "
    "has only {SIZE}.",
    "Bring the mlx4-mcg module back: 'mlx4-mcg-dkms status' says how.")

TROUBLE(card_disabled, "card-disabled", error, lasting,
    "Disabled Hardware is detected: mlx4_core",
    "The distribution's own driver refuses this card, as that of RHEL 10 refuses ConnectX-3, so "
    "its ports are gone.",
    "Modules from outside the kernel are exempt, so the mlx4-mcg module should bring the card "
    "back. 'mlx4-mcg-dkms status' says whether it is ready for this kernel.")

TROUBLE(no_card, "no-card", info, lasting,
    "",
    "This host has no ConnectX-2 or ConnectX-3 card.",
    "To examine another host's log, give it as a file: mcgtool doctor FILE")

TROUBLE(encoded_input, "encoded-input", info, lasting,
    "Content-Transfer-Encoding: quoted-printable; <br>",
    "The input is raw mail, HTML or an escaped string, which doctor does not decode, so it may "
    "have missed or misread lines.",
    "Convert it to plain text first. mcgtool-doctor(8) gives the commands.")

TROUBLE(nothing_relevant, "nothing-relevant", info, lasting,
    "",
    "The input has nothing about the mlx4 driver.",
    "Give it a kernel log, the output of 'ibv_devinfo -v' or a modprobe.d file, or run 'mcgtool "
    "doctor' with no argument on the host itself.")
