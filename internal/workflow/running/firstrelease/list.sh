#!/bin/bash
# Usage: list (read|list) PATTERN...
# Prints each file and link that fits a pattern, and then its text if "read" came last. A NUL ends each.
# The text of a link is "-> TARGET".

IFS=
for word; do
	if [[ $word == read || $word == list ]]; then
		mode=$word
		continue
	fi
	for path in $word; do
		text=
		if [[ -L $path ]]; then
			text="-> $(readlink "$path")"
		elif [[ ! -f $path ]]; then
			continue
		elif [[ $mode == read ]]; then
			# It ends at a NUL, which no file of parbake's had.
			read -rd '' -n 1048576 text <"$path" || true
		fi
		printf '%s\0%s\0' "$path" "$text"
	done
done
