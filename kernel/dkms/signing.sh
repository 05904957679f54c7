# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Whether the running kernel would accept a module's signature.

signatures_enforced() {
	grep -qsx Y /sys/module/module/parameters/sig_enforce ||
		grep -qsE '\[(integrity|confidentiality)\]' /sys/kernel/security/lockdown
}

dkms_certificate() (
	set +eu
	for file in /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf; do
		# shellcheck source=/dev/null
		[ ! -e "$file" ] || . "$file" >/dev/null
	done
	# DKMS's own, Ubuntu's, and that of DKMS 2.8's sign_helper.sh.
	for file in /var/lib/dkms/mok.pub /var/lib/shim-signed/mok/MOK.der /root/dkms.der; do
		[ ! -e "$file" ] || : "${mok_certificate:=$file}"
	done
	echo "${mok_certificate:-/var/lib/dkms/mok.pub}"
)

# The kernel names a key by its subject key identifier, or else by its serial number.
check_key() {
	local certificate ids
	certificate=$(dkms_certificate)
	ids=$(openssl x509 -inform DER -in "$certificate" -noout -serial -ext subjectKeyIdentifier 2>/dev/null |
		tr -d ' :' | sed -nE 's/^(serial=)?([0-9A-F]+)$/: (00)?\2:/p') ||
		decline "module signatures are enforced, and '$certificate' is no DER certificate" \
			"set mok_certificate in /etc/dkms/framework.conf, then run 'mlx4-mcg-dkms sync'"
	grep -qsiE "$ids" /proc/keys ||
		decline "module signatures are enforced, and DKMS's key is not enrolled" \
			"run 'mokutil --import $certificate', reboot, then run 'mlx4-mcg-dkms sync'"
}

# For a module that DKMS has yet to sign.
check_future_signature() {
	signatures_enforced || return 0
	[ -e "$(dkms_certificate)" ] || decline "module signatures are enforced, and DKMS has no key yet" \
		"its first build makes one, and 'mlx4-mcg-dkms status' then says how to enrol it"
	[ $EUID = 0 ] || decline "module signatures are enforced, and only root can see which keys are enrolled" "run this as root"
	check_key
}

# check_signature MODULE
check_signature() {
	signatures_enforced || return 0
	[ -n "$(modinfo -F sig_hashalgo "$1")" ] ||
		decline "module signatures are enforced, and DKMS did not sign the module" \
			"give DKMS a key in /etc/dkms/framework.conf, then run 'mlx4-mcg-dkms remove' and 'mlx4-mcg-dkms sync'"
	check_key
}
