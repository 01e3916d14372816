#!/bin/bash
# Moves Flatcar to another release with its own updater: VERB FOLDER ARGUMENT...
# Sources: flatcar/init, bin/flatcar-update; flatcar/update_engine, flatcar-postinst, flatcar-setgoodroot and
# src/update_engine; and "Performing a manual rollback" in Flatcar's manual.
set -euo pipefail
verb=$1
work=$2
shift 2
settings=/etc/flatcar/update.conf
payload=flatcar_production_update.gz

fail() {
	echo "$*" >&2
	exit 1
}

# extensions lists the further files without which flatcar-update refuses a payload on this machine.
extensions() {
	local oem='' list lists=()
	if [[ -f /oem/oem-release ]]; then
		oem=$(sed -n 's/^ID=//p' /oem/oem-release)
	fi
	if [[ $oem && (-e /usr/share/flatcar/oems/$oem || -e /oem/sysext/active-oem-$oem) ]]; then
		echo "oem-$oem.gz"
	fi
	for list in /usr/share/flatcar/enabled-sysext.conf /etc/flatcar/enabled-sysext.conf; do
		if [[ -f $list ]]; then lists+=("$list"); fi
	done
	awk '
		{ sub(/#.*/, "") }
		$1 ~ /^-/ { off[substr($1, 2)]; next }
		NF { on[$1] }
		END { for (name in on) if (!(name in off)) print "flatcar-" name ".gz" }' /dev/null "${lists[@]}"
}

# fetch ORIGIN PATH leaves the origin out of its message, since that may hold a login.
fetch() {
	curl --fail --silent --show-error --location --globoff --connect-timeout 10 --speed-limit 1000 --speed-time 30 \
		--output "$work/${2##*/}" "$1$2" ||
		fail "cannot download $2; check the version, and that artifacts.mirror has this file if it is set"
}

# prepare ORIGIN FOLDER only downloads. update-engine checks the signatures later.
prepare() {
	local names name sum
	if ! systemctl is-active --quiet update-engine.service; then
		fail "update-engine.service does not run, and a new release needs it; unmask and start it"
	fi
	if [[ $(update_engine_client -status 2>/dev/null) == *CURRENT_OP=UPDATE_STATUS_UPDATED_NEED_REBOOT* ]]; then
		fail "an earlier update of Flatcar awaits its reboot; reboot the node first"
	fi
	if [[ -f /etc/parbake/proxy.env ]]; then
		set -a
		# shellcheck source=/dev/null
		. /etc/parbake/proxy.env
		set +a
	fi
	mkdir -p "$work"
	cat $settings >"$work/update.conf"
	names=$(extensions)
	for name in $payload $names; do
		fetch "$1" "$2/$name.sha256"
		fetch "$1" "$2/$name"
		sum=$(sha256sum <"$work/$name")
		if [[ ${sum:0:64} != "$(head -c 64 "$work/$name.sha256")" ]]; then
			fail "$2/$name does not have the SHA-256 that is published beside it"
		fi
	done
}

# free_port FROM is for flatcar-update's two servers, whose usual ports are also those of Prometheus.
free_port() {
	local port=$1
	while [[ $(ss -Hltn "sport = :$port") ]]; do port=$((port + 1)); done
	echo "$port"
}

# flatcar-update points SERVER at itself, and afterwards puts the old line at the end of the file.
# --disable-afterwards would do the same, so this writes the config's own bytes instead.
restore_settings() {
	cat "$work/update.conf" >$settings
}

# update VERSION writes the passive partition, and gives it one try at the next boot.
update() {
	local flags=() file port
	for file in "$work"/{oem,flatcar}-*.gz; do
		if [[ -f $file ]]; then flags+=(--extension "$file"); fi
	done
	port=$(free_port 9090)
	flags+=(--listen-port-1 "$port" --listen-port-2 "$(free_port $((port + 1)))")

	trap restore_settings EXIT
	# In a second run, the first one's update is in the way.
	update_engine_client -reset_status
	# It opens /dev/stderr by name, which works with a pipe, and not with the journal's socket.
	if ! flatcar-update --to-version "$1" --to-payload "$work/$payload" "${flags[@]}" 2>&1 | cat >&2; then
		journalctl --boot --unit update-engine.service --lines 5 --output cat >&2
		exit 1
	fi
}

# passive_partition ACTIVE leaves out those on other disks.
passive_partition() {
	local device
	for device in $(cgpt find -t flatcar-usr); do
		if [[ $device != "$1" && $device == "${1%?}"? ]]; then
			echo "$device"
			return
		fi
	done
	fail "cgpt finds no partition with the old release beside $1"
}

# undo VERSION has the next boot start that release again, whether or not the new one has been booted.
undo() {
	local active old
	active=$(rootdev -s /usr)
	# It may still be writing, or be about to give the running release the highest priority.
	systemctl stop update-engine.service
	restore_settings
	if ! grep -qxF "VERSION=$1" /usr/lib/os-release; then
		old=$(passive_partition "$active")
		cgpt prioritize "$old"
		return
	fi
	cgpt prioritize "$active"
	rm -f /run/reboot-required
	systemctl start update-engine.service
	update_engine_client -reset_status
}

case $verb in
prepare | update | undo) "$verb" "$@" ;;
*) fail "unknown verb $verb" ;;
esac
