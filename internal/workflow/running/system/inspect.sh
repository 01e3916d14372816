#!/bin/bash
# Answers each pair of arguments, a question and its subject, and ends each answer with a NUL. It writes nothing.
set -euo pipefail

# What is not there has the empty answer. The usual questions start no program but uname.
answer() {
	local text
	case $1 in
	architecture) uname -m ;;
	exists) if [[ -e $2 ]]; then printf yes; fi ;;
	file)
		if [[ -f $2 ]]; then
			IFS= read -rd '' text <"$2" || true # It ends at the end of the file.
			printf %s "$text"
		fi
		;;
	password) password "${2%%:*}" "${2#*:}" ;;
	group) getent group -- "$2" || true ;;
	format) blkid --probe --output value --match-tag TYPE "$2" 2>/dev/null || true ;;
	*)
		echo "unknown question $1" >&2
		return 1
		;;
	esac
}

# password FILE NAME keeps the hashes of all other accounts on the node.
password() {
	local name hash
	if [[ ! -f $1 ]]; then return; fi
	while IFS=: read -r name hash _; do
		if [[ $name == "$2" ]]; then
			printf %s "$hash"
			return
		fi
	done <"$1"
}

while (($#)); do
	answer "$1" "$2"
	printf '\0'
	shift 2
done
