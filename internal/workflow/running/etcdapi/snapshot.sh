#!/bin/bash
# Saves a snapshot of this member, prints its path, and deletes the oldest beyond KEEP.
# Usage: snapshot.sh FOLDER DATABASE KEEP
folder=$1 database=$2 keep=$3
umask 077
shopt -s nullglob
export TZ=UTC0
mkdir -p "$folder"

# etcd exits when its disk is full. So a snapshot must leave it room for a copy of its database, and for its log.
mib=$((1024 * 1024))
size=$(stat --format=%s "$database")
blocks_times_size=$(stat --file-system --format='%a * %S' "$folder")
needed=$((2 * size / mib + 256))
free=$((blocks_times_size / mib))
if ((free < needed)); then
	echo "$folder has $free MiB free, and a snapshot needs $needed MiB" >&2
	exit 1
fi

printf -v snapshot '%s/%(%Y%m%dT%H%M%SZ)T.db' "$folder" -1
# etcdctl writes to a file with .part added, and renames it once it is whole.
if ! log=$(parbake-etcdctl snapshot save "$snapshot" 2>&1); then
	rm -f "$snapshot.part"
	echo "${log##*$'\n'}" >&2
	exit 1
fi

# The new one stays even if the clock has gone back.
others=()
for file in "$folder"/*.db; do
	if [[ $file != "$snapshot" ]]; then
		others+=("$file")
	fi
done
surplus=$((${#others[@]} + 1 - keep))
outdated=("$folder"/*.part "${others[@]:0:surplus > 0 ? surplus : 0}")
if ((${#outdated[@]} > 0)); then
	rm "${outdated[@]}"
fi
printf %s "$snapshot"
