#!/bin/bash
# Usage: parbake-download LIST STAMPS
# Installs each line of the list once: URL SHA256 FILE, or URL SHA256 DIRECTORY/ [MEMBER...] for a tar.gz.
set -u
list=$1 stamps=$2

# download URL goes on from where its last try ended.
download() {
	curl --fail --silent --show-error --location --globoff --connect-timeout 10 --speed-limit 1000 --speed-time 30 \
		--continue-at - --output "$work/download" "$1"
	case $? in
	0) return ;;
	33 | 36) rm -f "$work/download" ;; # The server cannot resume.
	esac
	return 1
}

# unpack SHA256 TARGET MEMBER...
unpack() {
	local dir=${2%/*} sum
	if [[ $1 != unpinned ]]; then
		sum=$(sha256sum <"$work/download")
		if [[ ${sum%% *} != "$1" ]]; then
			echo "the download has SHA-256 ${sum%% *}, and the lock says $1" >&2
			return 1
		fi
	fi
	if [[ $2 == */ ]]; then
		tar -xzf "$work/download" -C "$work/files" --no-same-owner --transform 's|.*/\(.\)|\1|' "${@:3}" || return
	else
		install "$work/download" "$work/files/${2##*/}" || return
	fi
	sync "$work"/files/* && mv -fZ "$work"/files/* "$dir" && rm -r "$work" && sync "$dir"
}

# fetch URL SHA256 TARGET MEMBER...
fetch() {
	# Beside the target, so that a program appears whole or not at all.
	local work=${3%/*}/.parbake-download
	local failed=0 refused=0 pause
	rm -rf "$work"
	while true; do
		if ! mkdir -p "$work/files" || ! download "$1"; then
			failed=$((failed + 1))
			pause=$((failed < 30 ? failed : 30))
		elif unpack "${@:2}"; then
			return
		else
			# Each try costs the whole file, and is unlikely to bring another.
			rm -rf "$work"
			refused=$((refused + 1))
			pause=$((refused < 12 ? 2 ** refused : 3600))
		fi
		echo "cannot install $1; trying again in $pause s" >&2
		sleep $pause
	done
}

# A stamp holds the line that it stands for. It goes when the line does, whose successor replaces its files.
mkdir -p "$stamps"
for stamp in "$stamps"/*; do
	if [[ -f $stamp ]] && ! grep -qxF -f "$stamp" "$list"; then
		rm "$stamp"
	fi
done

while read -ra entry; do
	stamp=$stamps/$(sha256sum <<<"${entry[*]}" | head -c 32)
	if [[ ! -e $stamp ]]; then
		fetch "${entry[@]}"
		echo "${entry[*]}" >"$stamp"
		echo "installed ${entry[0]}"
	fi
done <"$list"
