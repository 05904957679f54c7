# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # variables of make and dpkg; a part of "run"
# "mlx4-mcg-dkms fetch", with every origin on loopback.

# start_origin KERNEL: until the case ends, the root knows no server but ours, which has nothing yet.
# Sets $kernel, and $tree to a copy of its source, which the root then no longer has.
start_origin() {
	kernel=$1 origin=$scratch/origin tree=$scratch/linux http_proxy=
	label=$(headers_version "$root/usr/src/linux-headers-$kernel")
	srcversion=$(modinfo -F srcversion "$(stock_module "$kernel")")
	mkdir -p "$origin"/{debian,fedora} "$root/etc/mlx4-mcg"
	cp -rL "$root$kept_sources/$srcversion" "$tree"
	defer cp -rT "$tree" "$root$kept_sources/$srcversion"
	forget_source
	touch "$origin"/{fault,requests}
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=origin \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$origin/key.pem" -out "$origin/certificate.pem"
	replace_file /etc/ssl/certs/ca-certificates.crt <"$origin/certificate.pem"
	spawn "$here/origin" "$origin" >"$scratch/ports"
	wait_for test -s "$scratch/ports"
	read -r plain_port secure_port <"$scratch/ports"
	replace_file /etc/apt/sources.list <<<"deb [signed-by=/origin.asc] http://127.0.0.1:$plain_port/debian ./"
	defer rm -r "$root/etc/mlx4-mcg"
	# As an editor on Windows saves it.
	printf '\xef\xbb\xbf' >"$root/etc/mlx4-mcg/fetch.conf"
	printf '%s\r\n' "upstream = https://127.0.0.1:$secure_port/linux.git" "ubuntu=\"https://127.0.0.1:$secure_port/ubuntu\" # a mirror" \
		>>"$root/etc/mlx4-mcg/fetch.conf"
	defer in_root mlx4-mcg-dkms fetch --no-auto
}

# replace_file PATH: with standard input, until the case ends.
replace_file() {
	local saved
	saved=$(mktemp -p "$scratch")
	if [ -e "$root$1" ]; then
		cp -p "$root$1" "$saved"
		defer cp -p "$saved" "$root$1"
	else
		defer rm "$root$1"
	fi
	cat >"$root$1"
}

forget_source() {
	rm -rf "${root:?}$kept_sources/$srcversion"
}

unbuild() {
	[ ! -d "$root/var/lib/dkms/mlx4-mcg/$version/$kernel" ] || in_root dkms remove "mlx4-mcg/$version" -k "$kernel"
}

# publish_tag REPOSITORY TAG: with a Makefile that must never be run.
publish_tag() {
	mkdir -p "$origin/$1"
	cp -r "$tree" "$origin/$1/$2"
	echo '$(error the downloaded Makefile was read)' >>"$origin/$1/$2/$driver/Makefile"
}

sign() {
	gpg --homedir "$scratch/gnupg" --batch --yes --quiet "$@"
}

make_signing_key() {
	mkdir -m 700 "$scratch/gnupg"
	defer gpgconf --homedir "$scratch/gnupg" --kill gpg-agent
	sign --passphrase '' --quick-generate-key origin rsa2048 sign
	sign --armor --export >"$root/origin.asc"
}

# Lays out $scratch/linux.tar.gz with another driver, and the patch that makes it the kernel's.
split_source() {
	mkdir "$scratch"/{a,b}
	cp -r "$tree/drivers" "$scratch/a/" && cp -r "$tree/drivers" "$scratch/b/"
	sed -i s/ENOMEM/ENOSPC/ "$scratch/a/$driver/pd.c"
	tar -czf "$scratch/linux.tar.gz" -C "$scratch" a
	# Its other parts are for files that are never unpacked.
	echo old | tee "$scratch"/a/{README,zebra} && echo new | tee "$scratch"/b/{README,zebra}
	(cd "$scratch" && ! diff -ru a b) | grep -v '^diff ' >"$scratch/kernel.patch"
}

# publish_source_package quilt|diff [EXTRA-BYTES]: in Debian's format or Ubuntu's. The index may claim more than there is.
publish_source_package() (
	read -r name release < <(in_root dpkg-query -W -f '${source:Package} ${source:Version}\n' "linux-headers-$kernel")
	cd "$origin/debian" && rm -rf ./*
	cp "$scratch/linux.tar.gz" linux_1.orig.tar.gz
	if [ "$1" = quilt ]; then
		install -D -t "$scratch/debian/patches" "$scratch/kernel.patch"
		printf '%s\n' '# Fixes' '' kernel.patch >"$scratch/debian/patches/series"
		tar -cJf linux_1-1.debian.tar.xz -C "$scratch" debian
	else
		gzip <"$scratch/kernel.patch" >linux_1-1.diff.gz
	fi
	sums() {
		for file in "${@:2}"; do echo " $("$1" <"$file" | cut -d' ' -f1) $(($(stat -c %s "$file") + extra)) $file"; done
	}
	extra=0 && { echo Files: && sums md5sum linux_*; } >"$scratch/linux_1-1.dsc" && cp "$scratch/linux_1-1.dsc" .
	extra=${2-0} && printf '%s\n' "Package: $name" "Binary: linux-headers-$kernel" "Version: $release" Directory:\ . \
		Checksums-Sha256: "$(sums sha256sum linux_*)" >Sources
	extra=0 && printf '%s\n' "Date: $(date -Ru)" SHA256: "$(sums sha256sum Sources)" | sign --clearsign >InRelease
)

# expect_fetched ORIGIN
expect_fetched() {
	run in_root mlx4-mcg-dkms fetch "$kernel"
	expect_status 0
	expect_contains "$(grep fetching <<<"$out" | tail -n1)" "$1"
	cmp {"$tree","$root$kept_sources/$srcversion"}"/$driver/pd.c"
	forget_source
}

# expect_refused FAULT MESSAGE
expect_refused() {
	local before
	before=$(ls -A "$root$kept_sources" "$root"/{tmp,var/tmp})
	echo "$1" >"$origin/fault"
	run in_root mlx4-mcg-dkms fetch "$kernel"
	expect_status 1
	expect_contains "$err" "$2"
	expect_contains "$err" "next: run 'mlx4-mcg-dkms fetch $kernel' once that is mended"
	expect_eq "what is kept" "$(ls -A "$root$kept_sources" "$root"/{tmp,var/tmp})" "$before"
	: >"$origin/fault"
}

install_later_kernel() {
	in_root DEBIAN_FRONTEND=readline sh -c \
		"cd /var/cache/apt/archives && dpkg --install linux-image-${later}_* linux-headers-${later}_*"
}

# The root poses as Ubuntu, whose DKMS would now wait for an answer that nobody can give.
a_new_kernel_fetches_its_source() {
	start_origin "$later"
	publish_tag linux.git "v${label%.0}"
	unbuild
	run in_root mlx4-mcg-dkms sync
	expect_contains "$err" "next: run 'mlx4-mcg-dkms fetch --auto'"
	in_root dpkg --purge "linux-image-$later" "linux-headers-$later" linux-source-later
	in_root mlx4-mcg-dkms fetch --auto
	expect_eq "requests without consent or need" "$(<"$origin/requests")" ""

	pose_as ubuntu
	defer rm -f "$root"/{usr/sbin/update-secureboot-policy,questions}
	install /dev/stdin "$root/usr/sbin/update-secureboot-policy" <<-'EOF'
		#!/bin/sh
		echo "$1 $DEBIAN_FRONTEND" >>/questions
	EOF
	install_later_kernel
	expect_contains "$(<"$root/questions")" "--enroll-key noninteractive"
	expect_between "the download's KiB" "$(du -sk "$root$kept_sources/$srcversion" | cut -f1)" 500 1500
	boot "$later" expect_booted_with "$version" 504
}

bad_downloads_are_refused() {
	start_origin "$later"
	publish_tag linux.git "v${label%.0}"
	unbuild
	expect_refused "altered pd.c" "not this kernel's driver: its srcversion is"
	expect_refused "truncated pd.c" "pd.c: curl: (18)"
	expect_refused "large pd.c" "larger than 4 MiB"
	cp "$root/etc/mlx4-mcg/fetch.conf" "$scratch/"
	echo seconds=8 >>"$root/etc/mlx4-mcg/fetch.conf"
	expect_refused "endless Makefile" "not finished after 8 seconds"
	echo "upstream=http://127.0.0.1:$plain_port/linux.git" >>"$root/etc/mlx4-mcg/fetch.conf"
	expect_refused none "line 4 of /etc/mlx4-mcg/fetch.conf"
	cp "$scratch/fetch.conf" "$root/etc/mlx4-mcg/"
	cp "$root/etc/ssl/certs/ISRG_Root_X1.pem" "$root/etc/ssl/certs/ca-certificates.crt"
	expect_refused none "Makefile: curl: (60)"

	rm -r "$origin/linux.git"
	make_signing_key
	split_source
	publish_source_package quilt $((200 << 20))
	expect_refused none "larger than 512 MiB"
	publish_source_package quilt
	expect_refused "altered orig.tar.gz" "Hash Sum mismatch"
	sed -i 's/^Date: .../Date: Xxx/' "$origin/debian/InRelease"
	expect_refused none "apt's sources do not offer it"

	# A kernel's installation succeeds all the same, and does not wait for the servers again.
	run in_root mlx4-mcg-dkms fetch --auto
	: >"$origin/requests"
	run in_root dpkg-reconfigure "linux-headers-$later"
	expect_status 0
	expect_contains "$out$err" "and none could be fetched"
	expect_eq "further requests" "$(<"$origin/requests")" ""
}

each_origin_serves() {
	local config=/usr/src/linux-headers-$later/.config before
	start_origin "$later"
	before=$(find "$root"/{etc/apt,var/lib/apt} -type f -printf '%p %T@\n')
	make_signing_key
	split_source
	for format in quilt diff; do
		publish_source_package $format
		expect_fetched "the source package linux"
	done
	expect_eq "apt's files" "$(find "$root"/{etc/apt,var/lib/apt} -type f -printf '%p %T@\n')" "$before"
	expect_drivers "mlx4-mcg $version" "mlx4-mcg $version"

	rm "$origin"/debian/*
	replace_file /etc/apt/apt.conf.d/zz-proxy <<<"Acquire::https::Proxy \"http://127.0.0.1:$plain_port\";"
	sed 's,^\(# Linux/x86\) [0-9.]*,\1 6.8.12,' "$root$config" >"$scratch/config"
	replace_file "$config" < <(cat "$scratch/config" - <<<'CONFIG_VERSION_SIGNATURE="Ubuntu 6.8.0-59.61~22.04.1-generic 6.8.12"')
	publish_tag ubuntu/noble Ubuntu-6.8.0-59.61
	expect_fetched "Ubuntu-6.8.0-59.61 from"
	expect_contains "$(<"$origin/requests")" "CONNECT 127.0.0.1:$secure_port"

	# Proxmox's package names the tag in its changelog.
	replace_file "/usr/share/doc/linux-headers-$later/changelog.Debian.gz" < <(printf '  * update to Ubuntu-6.8.0-%s\n' 136.136i1 59.61 | gzip)
	cp "$scratch/config" "$root$config"
	mv "$origin"/ubuntu/noble/Ubuntu-6.8.0-{59.61,136.136}
	defer rm "$root/usr/lib/modules/6.8.12-1-pve"
	ln -s "$later" "$root/usr/lib/modules/6.8.12-1-pve"
	run in_root sh -c "/usr/src/mlx4-mcg-$version/kernel/dkms/fetch-source 6.8.12-1-pve \$(mktemp -d -p /run)"
	expect_status 0
	expect_eq "the origins tried" "$out" "mlx4-mcg: fetching Ubuntu-6.8.0-136.136 from https://127.0.0.1:$secure_port/ubuntu/noble"
}

# The kernel's headers are made to belong to an RPM alone.
dnf_serves_a_signed_source() {
	local package=$root/rpm/SRPMS/kernel-devel-2-1.src.rpm
	apt_get install dnf dnf-plugins-core createrepo-c
	start_origin "$usual"
	pose_as fedora
	split_source
	cp "$scratch"/{linux.tar.gz,kernel.patch} "$root/rpm/SOURCES/"
	sed "s/^Version:.*/Version: 2/; s/^Source0:.*/Source0: linux.tar.gz\nPatch1: kernel.patch/
		s,^/usr/src/kernels,&\n%ghost /usr/src/linux-headers-$usual/Module.symvers," "$root/kernel.spec" >"$root/rpm/kernel.spec"
	in_root rpmbuild -ba --define '_topdir /rpm' /rpm/kernel.spec
	"${rpm[@]}" --install --justdb --noscripts --notriggers /rpm/RPMS/noarch/kernel-devel-2-1.noarch.rpm
	replace_file "/var/lib/dpkg/info/linux-headers-$usual.list" </dev/null
	mkdir -p "$root/etc/yum.repos.d" "$root/etc/dnf/vars" "$root/rpm/repository"
	printf '[%s]\nname=test\nenabled=%s\nbaseurl=http://127.0.0.1:%s/fedora\n' test 1 "$plain_port" test-source 0 "$plain_port" \
		>"$root/etc/yum.repos.d/test.repo"

	publish_rpm "$package"
	run in_root mlx4-mcg-dkms fetch
	expect_contains "$out" "not signed with a key that rpm trusts"
	make_signing_key
	rpmsign --define "_gpg_path $scratch/gnupg" --define '_gpg_name origin' --define "__gpg $(command -v gpg)" --addsign "$package"
	publish_rpm "$package"
	run in_root mlx4-mcg-dkms fetch
	expect_contains "$out" "not signed with a key that rpm trusts"
	[ ! -e "$root$kept_sources/$srcversion" ] || fail "it was kept"
	in_root rpmkeys --import /origin.asc
	expect_fetched "the source package kernel-devel-2-1.src.rpm"
}

publish_rpm() {
	cp "$1" "$root/rpm/repository/"
	in_root createrepo_c -q /rpm/repository
	cp -rT "$root/rpm/repository" "$origin/fedora"
}
