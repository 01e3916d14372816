#!/bin/bash
# shellcheck disable=SC2034,SC2154 # The scripts are joined, and share their variables.
# What a transaction keeps on the node. Every other script builds on this one.
#
# The phase is the name of one empty file, and changes by a rename. That needs no free space, and of two processes
# that try it only one succeeds, which is how a confirmation and a revert exclude each other.
#
#   staged -> switching -> [rebooting] -> trial -> confirmed
#                 |             |           |
#                 +-------------+-----------+----> reverting -> [returning -> [settling]] -> reverted
#
# Each phase in brackets is a reboot that the node has asked for.
# Functions work inside the state's folder, so a process that outlives its transaction never sees the next one.
set -euo pipefail
shopt -s nullglob dotglob
umask 077
export LC_ALL=C

home=/var/lib/parbake
state=$home/apply
# What is here lasts for one boot.
volatile=/run/parbake-apply
units=/etc/systemd/system
boot_unit=$units/parbake-apply-boot.service
boot_link=$units/sysinit.target.wants/parbake-apply-boot.service
# A hold is a hidden folder beside the edited paths, and so on their file system. It has their new and old files.
hold_name=.parbake-apply
reason_size=4096

fail() {
	echo "$1" >&2
	exit 1
}

exists() { [[ -e $1 || -L $1 ]]; }

is_directory() { [[ -d $1 && ! -L $1 ]]; }

# find_phase sets phase. It looks in the order in which phases follow, so that no rename can hide the file from it.
find_phase() {
	for phase in staged switching rebooting trial confirmed reverting returning settling reverted; do
		if [[ -e phase.$phase ]]; then return; fi
	done
	phase=incomplete
}

# enter goes to the state's folder, and sets phase.
enter() {
	phase=none
	if cd "$state" 2>/dev/null; then find_phase; fi
}

# advance FROM TO fails if the phase is not FROM.
advance() { mv -T "phase.$1" "phase.$2" && sync . reason; }

make_volatile() {
	if [[ ! -d $volatile ]]; then mkdir -p "$volatile"; fi
	if [[ ! -p $volatile/silence ]]; then mkfifo "$volatile/silence" || [[ -p $volatile/silence ]]; fi
}

# lock keeps others from making or clearing the state, until this process ends.
lock() {
	make_volatile
	exec 9>"$volatile/lock"
	flock --wait 120 9 || fail "an earlier apply is still staging its change on this node; try again once it has ended"
}

# nap SECONDS is sleep with no process.
nap() { read -rt "$1" <>"$volatile/silence" || true; }

# read_clock sets now, in hundredths of a second. Setting the time of day does not move it.
read_clock() {
	read -r now _ </proc/uptime
	now=$((10#${now/./}))
}

read_reason() {
	reason=
	if [[ -e reason ]]; then IFS= read -rd '' reason <./reason || true; fi
}

# write_reason overwrites the blocks that the file has had from the start, which works on a full disk.
write_reason() { printf '%s\0' "${1:0:reason_size-1}" 1<>reason || true; }

# give_up REASON enters the phase reverting, unless the transaction is past that or confirmed.
give_up() {
	while find_phase && [[ $phase == switching || $phase == rebooting || $phase == trial ]]; do
		: >reserve || true
		write_reason "$1"
		advance "$phase" reverting || [[ ! -e phase.$phase ]]
	done
}

# sync_directories PATH... passes over those that are gone.
sync_directories() {
	local -A found=()
	local path
	for path; do
		if [[ -d $path ]]; then found[$path]=1; fi
	done
	if ((${#found[@]})); then sync -- "${!found[@]}"; fi
}

# sweep DIRECTORY... removes all that the transaction has outside its folder, and then those directories if empty.
sweep() {
	local bases=() empty=("$@")
	# The list has no whole paths, so that even a torn one can lead to nothing but a hold.
	if [[ -e bases ]]; then mapfile -td '' bases <bases; fi
	if [[ -e made-wants ]]; then empty=("${boot_link%/*}" "$@"); fi

	rm -rf --one-file-system -- "${bases[@]/%//$hold_name}" scratch reserve \
		"$volatile"/{input,log,rebooted,stale,step} "$boot_link"
	if ((${#empty[@]})); then rmdir -- "${empty[@]}" 2>/dev/null || true; fi
	# While the unit is there, the sweep counts as unfinished.
	rm -f "$boot_unit"
	sync_directories "${bases[@]/%//}" "${empty[@]%/*}" "$units" "${boot_link%/*}"
}

# clear_state ends a transaction that is incomplete, staged, reverted or confirmed. It can be cut short and run again.
clear_state() {
	local prune=() roles=() n
	case $phase in
	staged | reverted)
		# This fails if the switch has just begun.
		rm "phase.$phase"
		sync .
		;;
	confirmed)
		# shellcheck source=/dev/null
		if [[ -e plan ]]; then source ./plan; fi
		if [[ -e superseded ]]; then mv -T superseded "$home/superseded"; fi
		for n in "${!roles[@]}"; do
			if [[ ${roles[n]} == keep ]]; then run_command "$n" timeout 60 &>/dev/null || true; fi
		done
		;;
	esac
	sweep "${prune[@]}"
	cd /
	rm -rf --one-file-system "$state"
	sync "$home"
}

# start_worker has systemd run the function work: at once, however far the boot is, and again if it is killed.
# Sources: systemd's docs/TRANSIENT-SETTINGS.md, and src/run/run.c, which needs no D-Bus daemon for this.
start_worker() {
	systemd-run --quiet --collect --unit="$worker" --description="A change by parbake apply" \
		--property={DefaultDependencies=no,IgnoreOnIsolate=yes,Conflicts=shutdown.target,Before=shutdown.target} \
		--property={Restart=always,RestartSec=1,RestartPreventExitStatus=0} \
		-- "$BASH" "$state/transaction.sh" work "$worker" 9>&-
}

# run_command NUMBER [PREFIX...] runs one of the change's scripts, as a remote.Shell would.
run_command() {
	local input=/dev/null
	if [[ ${inputs[$1]} ]]; then
		input=$volatile/input
		printf %b "${inputs[$1]}" >"$input"
	fi
	(
		cd /
		umask 022
		exec "${@:2}" "$BASH" -euo pipefail -c "${scripts[$1]}" parbake \
			"${arguments[@]:first_arguments[$1]:argument_counts[$1]}"
	) <"$input" 9>&-
}
