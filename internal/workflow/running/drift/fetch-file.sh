#!/bin/bash
# Usage: fetch-file.sh ENVIRONMENT FILE NAME COMPRESSION HASH
# Appends a download to a file in the scratch folder. The input is curl's settings. HASH is Ignition's, or empty.
file=$2 name=$3 compression=$4 hash=$5
set -a
# shellcheck source=/dev/null
. "$1"
set +a
umask 077
mkdir -p "${file%/*}"

unpack() {
	if [[ $compression == gzip ]]; then
		gzip --decompress
	else
		cat
	fi
}

if ! curl --config - --fail --silent --show-error --location --globoff \
	--connect-timeout 10 --speed-limit 1000 --speed-time 30 | unpack >"$file.part"; then
	echo "cannot download the contents of $name; check that the node reaches their source" >&2
	exit 1
fi
if [[ $hash ]]; then
	digest=$("${hash%%-*}sum" <"$file.part")
	if [[ ${hash%%-*}-${digest%% *} != "${hash,,}" ]]; then
		echo "the download for $name does not have the hash that its snippet gives" >&2
		exit 1
	fi
fi
cat "$file.part" >>"$file"
rm "$file.part"
