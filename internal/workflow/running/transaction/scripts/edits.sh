#!/bin/bash
# shellcheck disable=SC2154 # The scripts are joined, and share their variables.
# Changes paths, and changes them back. Before step N touches its path, it leaves one of these in its hold:
#
#   N.old    what was there
#   N.none   nothing was there
#   N.was    a link whose text is the mode and the owner that the directory had
#
# Taking the step back uses that up, so it can be cut short and run again. The hold is on the path's file system,
# whose journal keeps the order of the two changes through a power cut.

# keep_copy PATH SLOT
keep_copy() {
	cp -aT -- "$1" "$2.copy"
	if [[ ! -L $2.copy ]]; then sync -- "$2.copy"; fi
	mv -T -- "$2.copy" "$2.old"
}

# keep PATH SLOT leaves a file or a link in place, so that one rename can replace it. A directory is moved away.
keep() {
	if ! exists "$1"; then
		: >"$2.none"
	elif is_directory "$1"; then
		if [[ $(find "$1" ! -type d -print -quit) ]]; then
			fail "$1 is a directory with files in it, and is to be a file or a link; move them away"
		fi
		mv -T -- "$1" "$2.old"
	elif [[ -L $1 ]] || ! ln -T -- "$1" "$2.old" 2>/dev/null; then
		keep_copy "$1" "$2"
	fi
}

# set_attributes PATH MODE OWNER. The owner comes first, since chown clears the setuid bit.
set_attributes() {
	local user=${3%:*} group=${3#*:}
	local owner=${user:-$EUID}:${group:-${GROUPS[0]}}
	if [[ $owner != "$EUID:${GROUPS[0]}" || -L $1 || ! -O $1 || ! -G $1 ]]; then
		chown --no-dereference -- "$owner" "$1"
	fi
	if [[ ! -L $1 ]]; then chmod -- "$2" "$1"; fi
}

# replace PATH SLOT
replace() {
	keep "$1" "$2"
	mv -fT -- "$2.new" "$1"
}

# remove PATH SLOT
remove() {
	if ! exists "$1"; then return; fi
	if [[ ! -d ${2%/*} ]]; then mkdir -- "${2%/*}"; fi
	if is_directory "$1"; then
		local entries=("$1"/*)
		# A mount point stays too.
		if ((${#entries[@]} == 0)); then mv -T -- "$1" "$2.old" || true; fi
	else
		keep "$1" "$2"
		rm -- "$1"
	fi
}

# make_directory PATH SLOT MODE OWNER
make_directory() {
	if is_directory "$1"; then
		# With five digits, chmod also clears a directory's setgid bit.
		ln -sT -- "$(stat --format='%05a %u:%g' -- "$1")" "$2.was"
	else
		keep "$1" "$2"
		rm -f -- "$1"
		mkdir -- "$1"
	fi
	set_attributes "$1" "$3" "$4"
}

# do_step N
do_step() {
	local path=${paths[$1]} slot=${holds[$1]}/$1
	case ${kinds[$1]} in
	guarded) if exists "$path"; then keep_copy "$path" "$slot"; else : >"$slot.none"; fi ;;
	absent) remove "$path" "$slot" ;;
	directory) make_directory "$path" "$slot" "${modes[$1]}" "${owners[$1]}" ;;
	parent)
		if [[ -d $path ]]; then return; fi
		if exists "$path"; then fail "$path is in the way of a directory; move it away"; fi
		: >"$slot.none"
		mkdir --mode=755 -- "$path"
		;;
	hardlink)
		if [[ ! -L $path && $path -ef ${sources[$1]} ]]; then return; fi
		ln -PT -- "${sources[$1]}" "$slot.new"
		replace "$path" "$slot"
		;;
	file | link | copy)
		if [[ ${kinds[$1]} != copy || ${modes[$1]} != 00000 ]]; then
			set_attributes "$slot.new" "${modes[$1]}" "${owners[$1]}"
		fi
		replace "$path" "$slot"
		;;
	esac
}

# restore PATH OLD
restore() {
	if is_directory "$1" && is_directory "$2" || [[ ! -L $1 && ! -L $2 && $1 -ef $2 ]]; then
		rm -r -- "$2"
		return
	fi
	if is_directory "$1" || is_directory "$2"; then rm -rf --one-file-system -- "$1"; fi
	mv -fT -- "$2" "$1"
}

# is_to_be_undone N
is_to_be_undone() { [[ ${stays[$1]} != true || ! -e edited ]]; }

# has_new_files succeeds if a revert has a path to put back.
has_new_files() {
	local n slot
	for n in "${!paths[@]}"; do
		slot=${holds[n]}/$n
		if is_to_be_undone "$n" && { exists "$slot.old" || exists "$slot.none" || exists "$slot.was"; }; then return; fi
	done
	return 1
}

# undo_step N
undo_step() {
	local path=${paths[$1]} slot=${holds[$1]}/$1 was
	if [[ ! -d ${holds[$1]} && ${kinds[$1]} != absent ]]; then
		fail "${holds[$1]} is gone"
	elif exists "$slot.old"; then
		restore "$path" "$slot.old"
	elif exists "$slot.none"; then
		# A new directory stays if something has put its data there.
		if is_directory "$path"; then rmdir --ignore-fail-on-non-empty -- "$path"; else rm -f -- "$path"; fi
		rm -- "$slot.none"
	elif exists "$slot.was"; then
		was=$(readlink -- "$slot.was")
		set_attributes "$path" "${was% *}" "${was#* }"
		rm -- "$slot.was"
	fi
}

# relabel gives the new paths their SELinux labels. A failure matters only where the policy is enforced.
relabel() {
	if ((${#paths[@]})) && [[ -e /sys/fs/selinux/enforce ]] && command -v restorecon >/dev/null; then
		restorecon -i -- "${paths[@]}" || [[ $(</sys/fs/selinux/enforce) == 0 ]]
	fi
}

sync_steps() {
	local parents=("${paths[@]%/*}")
	sync_directories "${parents[@]/%//}" "${paths[@]}" "${holds[@]}"
}
