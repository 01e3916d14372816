#!/bin/bash
# Usage: pod.sh ROOT PROGRAM [SOURCE PATH READ-ONLY]... -- ARGUMENT...
# Runs a program in an empty root with some mounts. It needs a mount namespace of its own.
set -euo pipefail
root=$1 program=$2
shift 2

bind() {
	if [[ -d $1 ]]; then
		mkdir -p "$root$2"
	else
		install -D /dev/null "$root$2"
	fi
	mount --bind "$1" "$root$2"
	if $3; then
		mount -o remount,bind,ro "$root$2"
	fi
}

bind "$program" /program true
# Some releases on the bench are linked to the C library.
for libraries in /lib /lib64; do
	bind "$libraries" "$libraries" true
done
while [[ $1 != -- ]]; do
	bind "$1" "$2" "$3"
	shift 3
done
shift
exec chroot "$root" /program "$@"
