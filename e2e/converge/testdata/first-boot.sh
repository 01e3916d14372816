#!/bin/bash
# Does to the files what the first boot's systemd and its units do after Ignition, with the same programs.
if grep -qx ID=flatcar /usr/lib/os-release; then
	# On Fedora CoreOS the stand-in's initramfs has applied them. This exits 1 at a masked unit, and goes on.
	/usr/bin/systemctl --root=/ --quiet --preset-mode=enable-only preset-all || true
	/usr/lib/standin/merge-ssh-keys
fi
systemd-tmpfiles --create --boot --graceful --exclude-prefix={/dev,/proc,/sys} || true

if [[ -e /etc/parbake/downloads ]]; then
	read -ra command < <(sed -n 's/^ExecStart=//p' /etc/systemd/system/parbake-download.service)
	timeout 60 "${command[@]}"
fi
