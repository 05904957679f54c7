# SPDX-License-Identifier: GPL-2.0-only
Name:           mlx4-mcg
Version:        0.3.0
Release:        1%{?dist}
Summary:        Tunable multicast group table for ConnectX-2 and ConnectX-3 cards
License:        GPL-2.0-only
# Made from a checkout by "make rpm".
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc-c++
BuildRequires:  make
BuildRequires:  pkgconfig(fmt)
BuildRequires:  pkgconfig(icu-uc)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(re2)
BuildRequires:  cli11-devel
BuildRequires:  json-devel
BuildRequires:  python3-sphinx
BuildRequires:  systemd-rpm-macros

%global settings VERSION=%{version} PREFIX=%{_prefix} SBINDIR=%{_sbindir} WERROR= V=1
%global units mcgtool-metrics.timer mcgtool-monitor.service mcgtool-bridge.service

%description
A replacement for the mlx4_core driver whose multicast group table can be sized
and watched, and a tool that measures and explains the table's limits.

%package -n mcgtool
Summary:        Verify, explain and set the multicast limits of RDMA devices
Suggests:       %{name}-dkms

%description -n mcgtool
mcgtool measures how many queue pairs can join a multicast group and how many
groups a device holds, shows who fills them, explains a failed join from the
kernel log, and writes the driver options that raise the limits.

%package dkms
Summary:        The mlx4_core driver with a tunable multicast group table
BuildArch:      noarch
Requires:       binutils
Requires:       curl
Requires:       diffutils
Requires:       dkms >= 2.8
Requires:       findutils
Requires:       gawk
Requires:       gzip
Requires:       kmod
Requires:       openssl
Requires:       patch
Requires:       perl-interpreter
Requires:       tar
Requires:       util-linux
Requires:       xz
Requires(preun): dkms
Recommends:     dnf-command(download)
Recommends:     mcgtool = %{version}-%{release}

%description dkms
A replacement for the core driver of ConnectX-2 and ConnectX-3 cards. It is the
kernel's own driver source, linked with code that sizes the multicast group
table for each card and reports how full it is.

DKMS builds it for each kernel whose headers and driver source are there, and
"mlx4-mcg-dkms fetch" downloads that source. Any other kernel keeps its stock
driver, which is also loaded whenever this one cannot be.

%prep
%autosetup

%build
%set_build_flags
%make_build %{settings} build/mcgtool build/stamp/man

%install
%{__make} %{settings} DESTDIR=%{buildroot} install-tool install-dkms
rm -r %{buildroot}%{_datadir}/initramfs-tools
install -Dp rpm/kernel-install %{buildroot}%{_prefix}/lib/kernel/install.d/45-%{name}.install

%check
build/mcgtool --version

%post -n mcgtool
# The units stay disabled unless a preset says otherwise. Debian's rpmbuild lacks these macros.
%{?systemd_post:%systemd_post %{units}}

%preun -n mcgtool
%{?systemd_preun:%systemd_preun %{units}}

%postun -n mcgtool
%{?systemd_postun_with_restart:%systemd_postun_with_restart %{units}}

%pre dkms
# On an upgrade the old version must leave DKMS while its files are still there.
if [ $1 -gt 1 ]; then
    %{_sbindir}/mlx4-mcg-dkms remove --no-initramfs || :
fi

%preun dkms
if [ $1 -eq 0 ]; then
    %{_sbindir}/mlx4-mcg-dkms remove || :
fi

%posttrans dkms
# A kernel that cannot have the module keeps the stock driver, which is no failure.
%{_sbindir}/mlx4-mcg-dkms sync || :

%transfiletriggerin dkms -- %{_usrsrc}/kernels
# A kernel's headers may arrive after its image.
%{_sbindir}/mlx4-mcg-dkms sync </dev/null || :

%files -n mcgtool
%license LICENSE
%doc README.md
%{_bindir}/mcgtool
%{_mandir}/man8/mcgtool*.8*
%{_prefix}/lib/systemd/system/mcgtool-*
%{_datadir}/mcgtool/
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/mcgtool
%dir %{_prefix}/lib/dracut
%dir %{_prefix}/lib/dracut/dracut.conf.d
%{_prefix}/lib/dracut/dracut.conf.d/50-%{name}.conf

%files dkms
%license LICENSE
%{_sbindir}/mlx4-mcg-dkms
%{_usrsrc}/%{name}-%{version}/
%{_datadir}/%{name}/
%{_prefix}/lib/%{name}/
%{_prefix}/lib/modprobe.d/0-%{name}.conf
%{_prefix}/lib/depmod.d/%{name}.conf
%dir %{_prefix}/lib/dracut
%dir %{_prefix}/lib/dracut/dracut.conf.d
%dir %{_prefix}/lib/dracut/modules.d
%{_prefix}/lib/dracut/dracut.conf.d/50-%{name}-dkms.conf
%{_prefix}/lib/dracut/modules.d/90%{name}/
%dir %{_prefix}/lib/kernel
%dir %{_prefix}/lib/kernel/install.d
%{_prefix}/lib/kernel/install.d/45-%{name}.install
%{_mandir}/man8/mlx4-mcg-dkms.8*
%ghost %dir %attr(0755,root,root) %{_localstatedir}/lib/%{name}

%changelog
* Sun Jan 03 2027 Mlx4mcg maintainers <maintainers@users.noreply.mlx4mcg.example> - 0.3.0-1
- See debian/changelog in the source for the changes and the upgrade steps.

* Sat Dec 26 2026 Mlx4mcg maintainers <maintainers@users.noreply.mlx4mcg.example> - 0.2.0-1
- Package mcgtool and the module's source for DKMS.
