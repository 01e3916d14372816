#!/bin/bash
# Usage: append.sh FILE [OTHER...]
# Appends the input to a file in the scratch folder, and then each other file that exists.
umask 077
mkdir -p "${1%/*}"
cat >>"$1"
for other in "${@:2}"; do
	if [[ -f $other ]]; then
		cat "$other" >>"$1"
	fi
done
