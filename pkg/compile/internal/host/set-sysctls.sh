#!/bin/bash
# Sets the keys of parbake's file, and puts back the value of each that has left it.
set -euo pipefail
shopt -s nullglob
PATH=/usr/lib/systemd:$PATH
file=/etc/sysctl.d/90-parbake.conf
# Each line has a path in /proc/sys, and its value before any change in this boot.
memory=/run/parbake-sysctls

declare -A earlier is_set
prefixes=()

# path_of KEY sets path. A slash in a key stands for a dot in a name, such as that of a VLAN.
path_of() {
	path=${1#-}
	path=${path//\//$'\t'}
	path=${path//./\/}
	path=${path//$'\t'/.}
}

# A prefix is compared by whole names, and cannot hold a pattern.
add_prefix() {
	local prefix=$1
	while [[ $prefix == */* && $prefix == *[*?[]* ]]; do
		prefix=${prefix%/*}
	done
	prefixes+=("--prefix=/$prefix")
}

# mapfile takes the value with one call of read, which some of the kernel's files need.
remember() {
	local value
	if [[ ! -v earlier[$1] ]] && { mapfile -t value <"/proc/sys/$1"; } 2>/dev/null; then
		earlier[$1]=${value[0]-}
		printf '%s %s\n' "$1" "${value[0]-}" >>$memory
	fi
}

if [[ -e $memory ]]; then
	while read -r path value; do
		earlier[$path]=$value
	done <$memory
fi

while read -r key _; do
	if [[ -z $key || $key == [#\;]* ]]; then
		continue
	fi
	path_of "${key%%=*}"
	add_prefix "$path"
	for match in /proc/sys/$path; do
		is_set[${match#/proc/sys/}]=yes
		remember "${match#/proc/sys/}"
	done
done <$file

for path in "${!earlier[@]}"; do
	if [[ ! -v is_set[$path] ]]; then
		{ printf '%s\n' "${earlier[$path]}" >"/proc/sys/$path"; } 2>/dev/null || true
		add_prefix "$path"
	fi
done

# It reads all files, so a later one wins as it does at boot. With no prefix it would undo what
# network plugins have set since.
if ((${#prefixes[@]} > 0)); then
	systemd-sysctl "${prefixes[@]}"
fi
# A wrong value may have failed the unit at boot.
systemctl reset-failed systemd-sysctl.service
