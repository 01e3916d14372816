#!/bin/bash
# Writes the system and this node's config to DISK, and reboots into it.
set -euo pipefail
: "${SYSTEM:?}" "${DISK:?}" "${CONFIG:?}" "${CONFIG_LABEL:?}"
log=/run/parbake-install.log
attempts=5

if [[ ${DIRECT_HOSTS-} ]]; then export no_proxy=${no_proxy:+$no_proxy,}$DIRECT_HOSTS; fi
curl=(curl --silent --show-error --fail --max-time 30 --output /dev/null)
if [[ ${EXTRA_CA-} ]]; then
	curl+=(--cacert "$EXTRA_CA")
	# flatcar-install downloads with wget.
	export WGETRC=/run/parbake-install.wgetrc
	echo "ca_certificate = $EXTRA_CA" >"$WGETRC"
fi

find_disk() {
	for _ in {1..20}; do
		[[ -e $DISK ]] && return
		sleep 1
	done
	echo "installDisk $DISK does not exist. This machine has:"
	lsblk --nodeps --paths --output NAME,SIZE,MODEL,SERIAL
	return 1
}

# The live system may have assembled volumes from what the disk held before.
release_disk() {
	vgchange --activate n || true
	mdadm --stop --scan || true
} &>/dev/null

# is_on_disk DEVICE. Under multipath the disk has several names, and one partition table.
is_on_disk() {
	local table
	if lsblk --noheadings --inverse --raw --paths --output KNAME "$1" | grep -Fx "$disk" >/dev/null; then return; fi
	table=$(lsblk --noheadings --nodeps --output PTUUID "$1")
	[[ $table && $table == "$(lsblk --noheadings --nodeps --output PTUUID "$disk")" ]]
}

# older_disk DEVICE prints the disk of a partition, and any other device as it is.
older_disk() {
	if [[ $(lsblk --noheadings --nodeps --output TYPE "$1") == part ]]; then
		lsblk --noheadings --nodeps --paths --output PKNAME "$1"
	else
		echo "$1"
	fi
}

# The system finds its config by a file system's label, and the vendors' installers succeed even if another disk has it.
refuse_older_install() {
	local device status=0
	for device in $(blkid --cache-file /dev/null --match-token "LABEL=$CONFIG_LABEL" --output device); do
		if ! is_on_disk "$device"; then
			echo "$device is not on installDisk $DISK and has the label $CONFIG_LABEL, which the new system needs for itself."
			echo "If you no longer need what its disk holds, run: sudo wipefs --all $(older_disk "$device")"
			status=1
		fi
	done
	if ((status)); then echo "Nothing was written. To try again, run: sudo systemctl restart parbake-install"; fi
	return $status
}

write_disk() {
	case $SYSTEM in
	flatcar) flatcar-install -d "$disk" -i "$CONFIG" -C "$CHANNEL" -V "$VERSION" -B "$BOARD" ${BASE_URL:+-b "$BASE_URL"} ;;
	fcos) coreos-installer install "$disk" --ignition-file "$CONFIG" ;;
	esac
}

# Not flatcar-install -u, which erases the new system if the firmware refuses, and always goes first in the order.
add_boot_entry() {
	local label="Flatcar (parbake)" position=0
	# An earlier install may have left one.
	efibootmgr --quiet --delete-bootnum --label "$label" 2>/dev/null || true
	# A boot server sends an installed machine on, and can install it again only if the network stays ahead.
	if [[ ${DONE_URL-} ]]; then
		position=$(efibootmgr | awk -F '[ ,]' '
			$1 == "BootCurrent:" { current = $2 "" }
			$1 == "BootOrder:" { for (i = 2; i <= NF; i++) if ($i == current) position = i - 1 }
			END { print position + 0 }')
	fi
	efibootmgr --quiet --create --index "$position" --label "$label" --disk "$disk" --part 1 --loader "$EFI_LOADER"
}

install() {
	find_disk || return
	disk=$(readlink --canonicalize "$DISK")
	release_disk
	refuse_older_install || return
	for ((attempt = 1; ; attempt++)); do
		if write_disk; then break; fi
		if ((attempt == attempts)); then return 1; fi
		echo "Attempt $attempt of $attempts failed."
		sleep $((attempt * 2))
		release_disk
	done
	if [[ ${EFI_LOADER-} && -d /sys/firmware/efi ]] && ! add_boot_entry; then
		echo "The firmware took no boot entry for $DISK. If the machine does not start from it, add one in its setup."
	fi
}

if ! install 2>&1 | tee "$log"; then
	echo "The install to $DISK failed."
	if [[ ${FAILED_URL-} ]]; then
		tail --lines 20 "$log" | "${curl[@]}" --retry 3 --data-binary @- "$FAILED_URL" || true
	fi
	exit 1
fi

# A boot server that has not heard of the install would start it again.
if [[ ${DONE_URL-} ]]; then
	until "${curl[@]}" --data '' "$DONE_URL"; do sleep 5; done
fi
systemctl --no-block reboot
