#!/bin/bash
# Writes the system and this node's config to DISK, and reboots into it.
set -euo pipefail
: "${SYSTEM:?}" "${DISK:?}" "${CONFIG:?}"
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

write_disk() {
	local disk
	disk=$(readlink --canonicalize "$DISK")
	case $SYSTEM in
	flatcar) flatcar-install -d "$disk" -i "$CONFIG" -C "$CHANNEL" -V "$VERSION" -B "$BOARD" ${BASE_URL:+-b "$BASE_URL"} ;;
	fcos) coreos-installer install "$disk" --ignition-file "$CONFIG" ;;
	esac
}

install() {
	find_disk || return
	for ((attempt = 1; ; attempt++)); do
		release_disk
		write_disk && return
		((attempt < attempts)) || return
		echo "Attempt $attempt of $attempts failed."
		sleep $((attempt * 2))
	done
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
