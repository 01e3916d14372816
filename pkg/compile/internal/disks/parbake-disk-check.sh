#!/bin/bash
# Prints what to do with DEVICE: keep, format or erase. If it must be left alone, prints why, and fails.
set -euo pipefail
: "${DEVICE:?}"

refuse() {
	echo "$*"
	exit 1
}

# ask FILTER queries the tree of all block devices. In FILTER, own yields the entries of DEVICE.
ask() {
	jq --raw-output --arg device "$device" '
		def tree: recurse(.children[]?);
		def own: .blockdevices[] | tree | select(.kname == $device);
		'"$1" <<<"$devices"
}

# Under multipath a disk has several names, and one partition table.
is_on_system_disk() {
	# shellcheck disable=SC2016 # the variables are jq's
	[[ $(ask '
		(.blockdevices[] | select(any(tree; .kname == $device))) as $disk
		| .blockdevices[] | select(.kname == $disk.kname or (.ptuuid != null and .ptuuid == $disk.ptuuid))
		| tree | .mountpoints[]
		| select(IN("/", "/sysroot", "/usr", "/boot", "/oem", "/var", "/run/media/iso"))') ]]
}

if [[ ! -e $DEVICE ]]; then
	refuse "$DEVICE does not exist; plug the disk in, or look for its name with: ls -l /dev/disk/by-path"
fi
device=$(readlink --canonicalize "$DEVICE")
devices=$(lsblk --json --paths --output NAME,KNAME,PTUUID,MOUNTPOINTS) || refuse "lsblk failed"
parts=$(ask 'own | tree | .kname')
if [[ -z $parts ]]; then
	refuse "$DEVICE is not a disk"
fi
if is_on_system_disk; then
	refuse "$DEVICE is $device, on the disk of the running system; name another disk in the cluster file"
fi
for other in $OTHER_DEVICES; do
	if grep --quiet --line-regexp --fixed-strings "$(readlink --canonicalize-missing "$other")" <<<"$parts"; then
		refuse "$DEVICE is or holds $other, another of this node's data disks; name each disk once"
	fi
done

# A disk that cannot be read shows no signature either.
head --bytes=1M "$DEVICE" >/dev/null || refuse "$DEVICE cannot be read"
contents=$(wipefs --noheadings --output TYPE "$DEVICE" | sort --unique) || refuse "$DEVICE cannot be read"

if [[ $WIPE && ! -e $ADOPTED ]]; then
	verdict=erase
elif [[ -z $contents ]]; then
	verdict=format
elif [[ $contents == "$FORMAT" ]]; then
	verdict=keep
else
	refuse "$DEVICE holds ${contents//$'\n'/ }, and not $FORMAT;" \
		"if you no longer need that, run: sudo wipefs --all $DEVICE"
fi

mounts=$(ask '[own | tree | .mountpoints[] | values] | unique | join(" ")')
if [[ $verdict != keep && $mounts ]]; then
	refuse "$DEVICE is in use at $mounts, so it is not formatted"
fi
echo "$verdict"
