#!/bin/bash
# Installs each line of a list once: URL SHA256 FILE, or URL SHA256 DIRECTORY/ [MEMBER...] for a tar.gz.
set -u

# fetch URL SHA256 TARGET MEMBER...
fetch() {
	local dir=${3%/*} sum
	# Beside the target, so that a program appears whole or not at all.
	local work=$dir/.parbake-download
	rm -rf "$work" && mkdir -p "$work/files" || return
	curl --fail --silent --show-error --location --globoff --connect-timeout 10 --speed-limit 1000 --speed-time 30 \
		--output "$work/download" "$1" || return
	if [[ $2 != unpinned ]]; then
		sum=$(sha256sum <"$work/download")
		if [[ ${sum%% *} != "$2" ]]; then
			echo "the download has SHA-256 ${sum%% *}, and the lock says $2" >&2
			return 1
		fi
	fi
	if [[ $3 == */ ]]; then
		tar -xzf "$work/download" -C "$work/files" --no-same-owner --transform 's|.*/\(.\)|\1|' "${@:4}" || return
	else
		install "$work/download" "$work/files/${3##*/}" || return
	fi
	sync "$work"/files/* && mv -fZ "$work"/files/* "$dir" && rm -r "$work" && sync "$dir"
}

while read -ra entry; do
	stamp=$STATE_DIRECTORY/$(sha256sum <<<"${entry[*]}" | head -c 32)
	[[ -e $stamp ]] && continue
	pause=0
	until fetch "${entry[@]}"; do
		pause=$((pause < 30 ? pause + 1 : 30))
		echo "cannot install ${entry[0]}; trying again in $pause s" >&2
		sleep $pause
	done
	echo "installed ${entry[0]}" | tee "$stamp"
done <"$1"
