#!/bin/bash
# Usage: fetch-programs.sh KIT PROGRAMS ORIGIN
# Runs the kit's parbake-download, whose list leads into the folder PROGRAMS.
# That would try for ever, as a boot must. Here someone waits, so it is ended after a few tries.
kit=$1 programs=$2 origin=$3
most_tries=3 most_minutes=30
set -a
# shellcheck source=/dev/null
. "$kit/environment"
set +a
umask 022

exec 3< <(exec timeout ${most_minutes}m bash "$kit/parbake-download" "$kit/downloads" "$kit/stamps" "$origin" 2>&1)
downloader=$!

tries=0 reason=''
while IFS= read -r line <&3; do
	case $line in
	'installed '*) tries=0 reason='' ;;
	'cannot install '*)
		if ((++tries == most_tries)); then
			kill $downloader
			echo "${line%%;*}: $reason; check that the node reaches it with the network settings that it has now" >&2
			exit 1
		fi
		;;
	*) reason=$line ;;
	esac
done
if ! wait $downloader; then
	echo "its programs were not all downloaded within $most_minutes minutes${reason:+: $reason}" >&2
	exit 1
fi

# An archive dates its files by its publisher's clock, and a program must not look newer than its stamp.
find "$programs" -type f -exec touch {} +
