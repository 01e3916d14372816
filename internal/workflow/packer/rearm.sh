#!/bin/bash
# Makes the next boot of this Flatcar machine a first boot again, and removes
# what would otherwise be the same in every machine made from its disk.
set -euo pipefail
shopt -s nullglob

# The build's own config.
userdel --force --remove packer
rm -rf /etc/parbake-build /etc/sudoers.d/packer /oem/config.ign
rm -f /etc/systemd/system/{update-engine,locksmithd}.service
rm -f /etc/systemd/system-preset/20-ignition.preset /etc/.ignition-result.json

# What a cloud gave this machine.
rm -f /etc/hostname /home/core/.ssh/authorized_keys{,.d/coreos-metadata}

# Its identity. Both services would write theirs again at shutdown.
if systemctl is-active --quiet systemd-random-seed.service; then
	systemctl stop systemd-random-seed.service
fi
journalctl --relinquish-var
rm -rf /var/log/journal/* /var/lib/systemd/{random-seed,credential.secret} /etc/ssh/ssh_host_*
# An empty file would not do: systemd enables a config's units only if there is none.
if mountpoint --quiet /etc/machine-id; then
	umount /etc/machine-id
fi
rm -f /etc/machine-id

# Last, so that a failure above leaves an image that parbake bake refuses.
touch /boot/flatcar/first_boot
sync

if [[ ${1-} == --poweroff ]]; then
	systemctl poweroff
fi
