#!/bin/bash
# Installs each line of a list once: URL SHA256 FILE, or URL SHA256 DIRECTORY/ [MEMBER...] for a tar.gz.
set -u
list=$1
stamps=$2
# What stands before a payload's paths in each URL. With nothing pinned it is not given, and no payload is read.
origin=${3-}

if [[ $origin ]]; then
	# shellcheck source=pkg/compile/internal/download/parbake-payload.sh
	. "${0%/*}/parbake-payload" parbake-download
else
	take() { false; }
	await_news() { sleep "$1"; }
fi

download() {
	taken=''
	mkdir -p "$work/files" || return
	take "${url#"$origin"}" "$sha256" "$work/download" && return
	curl --fail --silent --show-error --location --globoff --connect-timeout 10 --speed-limit 1000 --speed-time 30 \
		--continue-at - --output "$work/download" "$url"
	case $? in
	0) return 0 ;;
	# The server cannot resume.
	33 | 36) rm -f "$work/download" ;;
	esac
	return 1
}

verify() {
	local sum
	if [[ $taken || $sha256 == unpinned ]]; then
		return 0
	fi
	sum=$(sha256sum <"$work/download" | head -c 64)
	if [[ $sum != "$sha256" ]]; then
		echo "the download has SHA-256 $sum, and the lock says $sha256" >&2
		return 1
	fi
}

unpack() {
	if [[ $target == */ ]]; then
		tar -xzf "$work/download" -C "$work/files" --no-same-owner --transform 's|.*/\(.\)|\1|' "$@" || return
	else
		install "$work/download" "$work/files/${target##*/}" || return
	fi
	sync "$work"/files/* || return
	mv -fZ "$work"/files/* "${target%/*}" || return
	rm -r "$work" || return
	sync "${target%/*}"
}

fetch() {
	local url=$1 sha256=$2 target=$3 failed=0 refused=0 pause
	# Beside the target, so that it appears whole.
	local work=${target%/*}/.parbake-download
	rm -rf "$work"
	while true; do
		if ! download; then
			failed=$((failed + 1))
			pause=$((failed < 30 ? failed : 30))
		elif verify && unpack "${@:4}"; then
			return 0
		else
			# Each try costs the whole file.
			rm -rf "$work"
			refused=$((refused + 1))
			pause=$((refused < 12 ? 2 ** refused : 3600))
		fi
		echo "cannot install $url; trying again in $pause s" >&2
		await_news "$pause"
	done
}

# A stamp holds its line, and goes when the line does.
mkdir -p "$stamps"
for stamp in "$stamps"/*; do
	if [[ -f $stamp ]] && ! grep -qxF -f "$stamp" "$list"; then
		rm "$stamp"
	fi
done

while read -ra line; do
	stamp=$stamps/$(sha256sum <<<"${line[*]}" | head -c 32)
	if [[ ! -e $stamp ]]; then
		fetch "${line[@]}"
		echo "${line[*]}" >"$stamp"
		echo "installed ${line[0]}${taken:+ from $taken}"
	fi
done <"$list"
