#!/bin/bash
# Changes one account with the programs that Ignition uses: VERB ARGUMENT... Each verb can run twice.
# A NOTE is a path in the transaction's scratch folder, where a verb leaves what its undoing needs.
set -euo pipefail

fail() {
	echo "$*" >&2
	exit 1
}

# listed FILE NAME
listed() {
	local name
	while IFS=: read -r name _; do
		if [[ $name == "$2" ]]; then return 0; fi
	done <"$1"
	return 1
}

add_group() {
	if ! listed /etc/group "$1"; then groupadd "${@:2}" -- "$1"; fi
}

change_group() {
	groupmod "${@:2}" -- "$1"
}

# A user whose primary group it is gets another one later in the change.
remove_group() {
	if listed /etc/group "$1"; then groupdel --force -- "$1"; fi
}

# add_user NAME HOME NOTE FLAG...
add_user() {
	if listed /etc/passwd "$1"; then return; fi
	if [[ ! -e $2 ]]; then
		mkdir -p "$3"
	fi
	useradd --home-dir "$2" "${@:4}" -- "$1"
}

# drop_new_home HOME NOTE
drop_new_home() {
	if [[ -d $2 ]] && is_bare "$1"; then rm -r "$1"; fi
}

# change_user NAME HOME NOTE FLAG...
change_user() {
	if [[ -d $2 && ! -e $3 ]]; then
		mkdir -p "${3%/*}"
		stat --format %g "$2" >"$3"
	fi
	usermod "${@:4}" -- "$1"
}

# unchange_home OLD NOTE NEW. usermod may have moved the home, and given it to a new primary group.
unchange_home() {
	local gid
	if [[ ! -s $2 ]]; then return; fi
	if [[ ! -e $1 && -d $3 ]]; then mv -T "$3" "$1"; fi
	gid=$(stat --format %g "$1")
	if [[ $gid != "$(<"$2")" ]]; then reown "$2.files" ":$gid" ":$(<"$2")" "$1"; fi
}

# A service of the old config may still run as that user. Unlike Ignition, this leaves the home.
remove_user() {
	if listed /etc/passwd "$1"; then userdel --force -- "$1"; fi
}

# is_bare HOME tells that it holds only authorized keys, what useradd copied there, and the transaction's old files.
is_bare() {
	local files file
	if [[ ! -d $1 || -L $1 ]] || mountpoint -q "$1"; then return 1; fi
	mapfile -d '' files < <(find "$1" -name .parbake-apply -prune -o ! -type d -printf '%P\0')
	wait $! || return
	for file in "${files[@]}"; do
		if [[ $file == .ssh/authorized_keys || $file == .ssh/authorized_keys.d/* ]]; then continue; fi
		if [[ ! -f $1/$file || ! -f /etc/skel/$file ]]; then return 1; fi
		if [[ $(sha256sum <"$1/$file") != "$(sha256sum <"/etc/skel/$file")" ]]; then return 1; fi
	done
}

# drop_home HOME UID
drop_home() {
	if [[ -d $1 && $(stat --format %u "$1") == "$2" ]] && is_bare "$1"; then rm -r "$1"; fi
}

# reown NOTE FROM TO PATH... takes IDs as chown does: UID, or :GID.
# It stays on the file system of each path, and follows no link.
reown() {
	local test=(-uid "$2") path
	if [[ $2 == :* ]]; then test=(-gid "${2#:}"); fi
	mkdir -p "${1%/*}"
	for path in "${@:4}"; do
		if [[ $path != / && (-e $path || -L $path) ]]; then find "$path" -xdev "${test[@]}" -print0; fi
	done >>"$1"
	reown_noted "$1" "$2" "$3"
}

# reown_noted NOTE FROM TO also undoes reown, and leaves alone what had the new ID before.
reown_noted() {
	local path
	if [[ ! -e $1 ]]; then return; fi
	while IFS= read -rd '' path; do
		if [[ -e $path || -L $path ]]; then printf '%s\0' "$path"; fi
	done <"$1" | xargs -0r chown --no-dereference --from="$2" "$3"
}

# password_line NAME reads the hash from the input.
password_line() {
	local hash
	IFS= read -rd '' hash || true # It ends at the end of the input.
	if [[ $hash == *[:$'\n']* ]]; then
		fail "the password hash of $1 holds a colon or a line break"
	fi
	printf '%s:%s\n' "$1" "$hash"
}

set_password() {
	password_line "$1" | chpasswd --encrypted
}

set_group_password() {
	password_line "$1" | chgpasswd --encrypted
}

"${1//-/_}" "${@:2}"
