# SPDX-License-Identifier: GPL-2.0-only
# Installing, and the Debian packages.

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
UNITDIR ?= $(PREFIX)/lib/systemd/system
DESTDIR ?=

.PHONY: install install-tool install-dkms uninstall deb deb-files test-compilers

# Through the environment, so that any path stays one word.
install-tool install-dkms uninstall: export to = $(DESTDIR)$(PREFIX)
install-dkms uninstall: export sbin = $(DESTDIR)$(SBINDIR)
install-tool uninstall: export unit_dir = $(DESTDIR)$(UNITDIR)
install_packages := $(program_packages) python3-sphinx
dkms_dir = src/mlx4-mcg-$(VERSION)
dracut_conf := lib/dracut/dracut.conf.d/50-mlx4-mcg.conf
tool_pages = $(patsubst Documentation/man/%.rst,%.8,$(wildcard Documentation/man/mcgtool*.rst))
completion := share/bash-completion/completions/mcgtool
# Each is a file of kernel/dkms/boot, and its place.
boot_files := load:lib/mlx4-mcg/load config.sh:lib/mlx4-mcg/config.sh initramfs.sh:lib/mlx4-mcg/initramfs.sh \
	masked.conf:lib/mlx4-mcg/masked/0-mlx4-mcg.conf modprobe.conf:lib/modprobe.d/0-mlx4-mcg.conf \
	depmod.conf:lib/depmod.d/mlx4-mcg.conf \
	dracut-module:lib/dracut/modules.d/90mlx4-mcg/module-setup.sh dracut.conf:lib/dracut/dracut.conf.d/50-mlx4-mcg-dkms.conf \
	initramfs-tools-hook:share/initramfs-tools/hooks/mlx4-mcg initramfs-tools.conf:share/initramfs-tools/conf-hooks.d/mlx4-mcg
systemd_units := $(wildcard user/monitoring/mcgtool-* user/mcgtool/bridge/mcgtool-*)

$(BUILD)/stamp/man: Documentation/conf.py $(wildcard Documentation/man/*.rst)
	$(call say,SPHINX,$(BUILD)/man)
	$(Q)/usr/bin/python3 -B -m sphinx -q -b man -D version=$(VERSION) -d $(BUILD)/doctrees \
		Documentation $(BUILD)/man
	@mkdir -p $(@D) && touch $@

install: ## mcgtool and the module's source for DKMS: [PREFIX=/usr/local] [DESTDIR=]
	$(call need,$(install_packages))
	$(Q)$(MAKE) install-tool install-dkms
	@echo "The driver is unchanged. 'mlx4-mcg-dkms sync' builds and installs the module."

install-tool: $(BUILD)/mcgtool $(BUILD)/stamp/man
	$(call say,INSTALL,mcgtool)
	$(Q)install -D -t "$$to/bin" $(BUILD)/mcgtool
	$(Q)install -D -m 644 user/mcgtool/dracut.conf "$$to/$(dracut_conf)"
	$(Q)install -D -m 644 -t "$$to/share/man/man8" $(tool_pages:%=$(BUILD)/man/%)
	$(Q)install -D -m 644 user/mcgtool/completion.bash "$$to/$(completion)"
	$(Q)install -D -m 644 -t "$$unit_dir" $(systemd_units)
	$(Q)install -D -m 644 -t "$$to/share/mcgtool" user/monitoring/alerts.yml

install-dkms: $(BUILD)/stamp/man
	$(call say,INSTALL,$(dkms_dir))
	$(Q)install -D -m 644 -t "$$to/$(dkms_dir)" Kbuild kernel/dkms/dkms.conf
	$(Q)install -D -m 644 -t "$$to/$(dkms_dir)/include" include/*.h
	$(Q)for file in $(kernel_sources) kernel/reviewed kernel/seam/order; do \
		install -D -m 644 $$file "$$to/$(dkms_dir)/$$file" || exit; done
	$(Q)install -D -m 644 -t "$$to/$(dkms_dir)/kernel/probes" kernel/probes/*.c
	$(Q)install -D -t "$$to/$(dkms_dir)/kernel/scripts" $(filter-out %.sh %.awk,$(wildcard kernel/scripts/*))
	$(Q)install -m 644 -t "$$to/$(dkms_dir)/kernel/scripts" kernel/scripts/*.sh kernel/scripts/*.awk
	$(Q)install -D -m 644 -t "$$to/$(dkms_dir)/kernel/dkms" kernel/dkms/*.sh
	$(Q)install -t "$$to/$(dkms_dir)/kernel/dkms" kernel/dkms/fetch-source
	$(Q)for pair in $(boot_files); do file=kernel/dkms/boot/$${pair%:*}; \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file "$$to/$${pair#*:}" || exit; done
	$(Q)install -D -t "$$sbin" kernel/dkms/mlx4-mcg-dkms
	$(Q)install -D -t "$$to/share/mlx4-mcg" kernel/dkms/kernel-hook
	$(Q)install -D -m 644 -t "$$to/share/man/man8" $(BUILD)/man/mlx4-mcg-dkms.8
	$(Q)sed -i 's/@VERSION@/$(VERSION)/' "$$sbin/mlx4-mcg-dkms" "$$to/$(dkms_dir)/dkms.conf"

uninstall: ## undo make install, and bring the stock driver back if that one was in use
	$(Q)if [ -z '$(DESTDIR)' ] && [ /usr/$(dkms_dir) -ef "$$to/$(dkms_dir)" ] && [ -e /var/lib/mlx4-mcg/wanted ]; then \
		"$$sbin/mlx4-mcg-dkms" remove; fi
	$(Q)rm -rf "$$to/$(dkms_dir)" "$$to/share/mlx4-mcg" "$$to/share/mcgtool" "$$sbin/mlx4-mcg-dkms"
	$(Q)for pair in $(boot_files); do rm -f "$$to/$${pair#*:}"; done
	$(Q)rm -rf "$$to/lib/mlx4-mcg" "$$to/lib/dracut/modules.d/90mlx4-mcg"
	$(Q)for unit in $(notdir $(systemd_units)); do rm -f "$$unit_dir/$$unit"; done
	$(Q)for file in bin/mcgtool $(completion) \
		$(dracut_conf) $(addprefix share/man/man8/,$(tool_pages) mlx4-mcg-dkms.8); do rm -f "$$to/$$file"; done

packaged_files := Makefile Kbuild LICENSE README.md Documentation debian include kernel rpm selftests user
deb_packages := $(install_packages) build-essential debhelper

deb: ## build/mcgtool_*.deb and build/mlx4-mcg-dkms_*.deb
	$(call need,$(deb_packages))
	$(Q)$(MAKE) deb-files

# In a copy, since debhelper writes into debian/ and the directory above it.
# DEB_BUILD=all leaves out mcgtool.
DEB_BUILD ?= binary
DEB_OUT ?= $(BUILD)
deb_work = $(DEB_OUT)/deb
deb-files:
	$(call say,DEB,$(DEB_OUT)/*.deb)
	$(Q)rm -rf $(deb_work) $(DEB_OUT)/*.deb && mkdir -p $(deb_work)/mlx4-mcg
	$(Q)cp -r $(packaged_files) $(deb_work)/mlx4-mcg/
	$(Q)sed -i '1s/(.*)/($(VERSION))/' $(deb_work)/mlx4-mcg/debian/changelog
	$(Q)cd $(deb_work)/mlx4-mcg && env -u MAKEFLAGS -u MAKELEVEL -u DESTDIR \
		dpkg-buildpackage --build=$(DEB_BUILD) --no-sign >../log 2>&1 || { cat ../log >&2; exit 1; }
	$(Q)mv $(deb_work)/*.deb $(DEB_OUT)/

# RHEL 9's pair, Debian 12's, the newest, and clang with Fedora's fmt.
COMPILERS ?= g++-11:8 g++-12:9 g++-14:12 clang++:11
test-compilers: ## mcgtool with other distributions' compilers and fmt: [COMPILERS=g++-12:11]
	$(call need,$(program_packages) clang)
	@mkdir -p $(CACHE)
	+$(Q)selftests/compilers $(BUILD) $(CACHE) $(COMPILERS)
