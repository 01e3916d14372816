#!/bin/bash
# Usage: parbake-disk prepare|release
# Gets DEVICE ready for the unit that mounts it at MOUNT. It runs in a mount namespace of its own.
set -euo pipefail
PATH=@BIN@:$PATH

# set_flag +i|-i locks or unlocks the folder beneath the disk. While it is immutable, not even root can fill it.
set_flag() {
	if ! find "$MOUNT" -xdev \( -type d -o -type f \) -exec chattr "$1" {} +; then
		echo "chattr $1 failed on the folder beneath $MOUNT"
	fi
}

# await_verdict sets verdict to keep, format or erase. Until it can, it says why not.
await_verdict() {
	local tries=0 reported=
	until verdict=$(parbake-disk-check); do
		# At any boot, udev may need a moment.
		if ((++tries > 3)) && [[ $verdict != "$reported" ]]; then
			reported=$verdict
			echo "$MOUNT is not mounted, and what needs it waits: $verdict"
			systemd-notify --status="$verdict" || true
		fi
		sleep $((tries > 10 ? 3 : 1))
	done
	systemd-notify --status= || true
}

# stop_volumes ends what udev has assembled from the disk's old contents, from the top down.
stop_volumes() {
	local type name
	lsblk --noheadings --raw --paths --output TYPE,NAME "$DEVICE" | tac | while read -r type name; do
		if [[ $name -ef $DEVICE || ! -e $name ]]; then
			continue
		fi
		case $type in
		lvm) dmsetup remove "$name" ;;
		raid* | linear | md) mdadm --stop "$name" ;;
		esac
	done
}

# As systemd-fsck does, this fails only for errors that are left in the file system. XFS checks itself at the mount.
check_file_system() {
	local status=0
	if [[ $FORMAT == ext4 ]]; then
		e2fsck -p "$DEVICE" || status=$?
	fi
	if ((status & 4)); then
		echo "$MOUNT is not mounted, since its file system has errors. To repair it, run: sudo e2fsck $DEVICE"
		return 1
	fi
}

# Neither wipefs nor mkfs is forced, so each also refuses a device that the kernel is using.
make_ready() {
	if [[ $verdict == erase ]]; then
		echo "erasing $DEVICE, since wipe is set and this node has been imaged anew"
		stop_volumes
		wipefs --all "$DEVICE"
	fi
	if [[ $verdict == keep ]]; then
		check_file_system
	else
		echo "formatting $DEVICE as $FORMAT, for $MOUNT"
		"mkfs.$FORMAT" -q "$DEVICE"
	fi
}

prepare() {
	local uuid
	mkdir -p "$MOUNT"
	set_flag +i
	await_verdict
	make_ready
	uuid=$(blkid --probe --match-tag UUID --output value "$DEVICE")

	# The working directory stays on the folder beneath.
	cd "$MOUNT"
	if ! mount --types "$FORMAT" --options "${OPTIONS:-defaults}" "$DEVICE" "$MOUNT"; then
		echo "$MOUNT is not mounted, since the kernel refuses $DEVICE or the options. For its reason, run: sudo dmesg"
		return 1
	fi
	if [[ $verdict != keep ]]; then
		# kubeadm and databases demand an empty folder. e2fsck makes this one again if it needs it.
		rm --dir --force "$MOUNT/lost+found"
	fi
	if [[ ! -e $ADOPTED || $(<"$ADOPTED") != "$uuid" ]]; then
		parbake-disk-adopt
		sync --file-system "$MOUNT"
		# From here on, the disk is never erased again. So this must outlast a power cut before any data does.
		echo "$uuid" >"$ADOPTED"
		sync --file-system "$ADOPTED"
	fi
	# The boot's own run of this may have found only the locked folder.
	systemd-tmpfiles --create --prefix="$MOUNT" || true
	umount "$MOUNT"
	set_flag -i
}

# At shutdown the lock goes, since it would stop Ignition if the folder outlived a re-image.
release() {
	if [[ $(systemctl is-system-running) == stopping ]]; then
		set_flag -i
	else
		set_flag +i
	fi
}

if mountpoint --quiet "$MOUNT"; then
	exit 0
fi
case $1 in
prepare) prepare ;;
release) release ;;
esac
