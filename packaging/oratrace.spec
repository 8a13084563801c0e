# SPDX-License-Identifier: GPL-2.0
# `make rpm` builds oractl, and puts the files and their list in the folder "staged".
%global debug_package %{nil}
%global _build_id_links none
%global __os_install_post %{nil}

Name: oratrace
Version: @VERSION@
Release: 1%{?dist}
Summary: Find out why a production Oracle database is slow
License: GPL-2.0-only
Packager: The oratrace project
ExclusiveArch: x86_64
Requires: dkms gcc make elfutils-libelf-devel
Requires: (kernel-devel or kernel-uek-devel)
Requires(preun): dkms
Suggests: bash-completion

%description
A kernel module, built through DKMS, counts Oracle's waits, block reads and
I/O, and oractl reports them. It needs no database login and no debuginfo.

%install
cp -a %{staged}/root/. %{buildroot}

# In an upgrade this runs after the old package's preun, which would undo a post script.
%posttrans
@PREFIX@/share/oratrace/setup install %{version}

%preun
if [ "$1" = 0 ]; then
	@PREFIX@/share/oratrace/setup remove %{version}
else
	@PREFIX@/share/oratrace/setup retire %{version}
fi

%files -f %{staged}/files
