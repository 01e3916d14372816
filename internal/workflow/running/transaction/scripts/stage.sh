#!/bin/bash
# shellcheck disable=SC2034,SC2154 # The scripts are joined, and share their variables.
# Puts a change on the node. Nothing that the node uses is touched.

# The reserve is given up when a revert begins, for its handlers. The margin is what must be free beyond that.
reserve_bytes=$((8 << 20))
margin_bytes=$((32 << 20))
history_length=100

# make_holds first notes where, so that a later run finds them whenever this one ends.
make_holds() {
	local n
	if [[ ! -d ${boot_link%/*} ]]; then : >made-wants; fi
	if ((${#bases[@]})); then printf '%s\0' "${bases[@]}"; fi >bases
	sync bases . "$home"

	for n in "${!holds[@]}"; do
		if exists "${holds[n]}"; then rm -rf --one-file-system -- "${holds[n]}"; fi
		# A removal makes its own, since an action may first move the directory away, as it does with a home.
		if [[ ${kinds[n]} != absent ]]; then needed[${holds[n]}]=${holds[n]%"$hold_name"}; fi
	done
	if ((${#needed[@]})); then mkdir -- "${!needed[@]}"; fi
	written+=("${!needed[@]}" "${needed[@]}")
}

write_new_files() {
	local n new
	for n in "${!paths[@]}"; do
		new=${holds[n]}/$n.new
		case ${kinds[n]} in
		file) printf %b "${edit_contents[edits[n]]}" >"$new" ;;
		link) ln -sT -- "${sources[n]}" "$new" ;;
		copy)
			# A download need not take its space twice.
			if [[ ${sources[n]} != "$state"/scratch/* ]] || ! ln -PT -- "${sources[n]}" "$new" 2>/dev/null; then
				cp -PT --preserve=mode,ownership,timestamps -- "${sources[n]}" "$new"
			fi
			;;
		esac
		if [[ -f $new && ! -L $new ]]; then written+=("$new"); fi
	done
}

# write_history writes the list as it is to be after the confirmation, which then needs no free space.
write_history() {
	local old=() new=() digest
	if [[ -e $home/superseded ]]; then mapfile -t old <"$home/superseded"; fi
	for digest in "${old[@]}"; do
		if [[ $digest != "$from" && $digest != "$to" ]]; then new+=("$digest"); fi
	done
	if [[ $from && $from != "$to" ]]; then new+=("$from"); fi
	if ((${#new[@]} > history_length)); then new=("${new[@]: -history_length}"); fi
	for digest in "${new[@]}"; do printf '%s\n' "$digest"; done >superseded
}

# write_state SCRIPT UNIT
write_state() {
	local worker=parbake-apply-$RANDOM$RANDOM.service
	declare -p PATH worker timeout reboots prune kinds paths holds sources modes owners stays \
		roles names need_services scripts inputs arguments first_arguments argument_counts >plan
	printf '%s\0' "$from" "$to" "$note" >about
	printf '\0%*s' $((reason_size - 1)) '' >reason
	printf %s "$1" >transaction.sh
	write_history
	: >phase.incomplete

	# This boot needs no recovery, though a daemon-reload will make the unit known.
	: >"$volatile/booted"
	umask 022
	if [[ -e made-wants ]]; then mkdir -p "${boot_link%/*}"; fi
	printf %s "$2" >"$boot_unit"
	ln -sfT "$boot_unit" "$boot_link"
	umask 077
	written+=(plan about reason transaction.sh superseded "$boot_unit" "$units" "${boot_link%/*}")
}

# check_room DIRECTORY... fails if one of their file systems has less than the margin, or a twentieth if that is less.
check_room() {
	local free all size
	while read -r free all size; do
		if ((free * size < margin_bytes && free < all / 20)); then
			echo "the disk is full: $1 has $((free * size >> 20)) MiB free, and a change must leave" \
				"$((margin_bytes >> 20)) MiB; make room on the node" >&2
			return 1
		fi
		shift
	done <<<"$(stat --file-system --format='%a %b %S' -- "$@")"
}

# abandon takes back a stage that has failed. A full disk is the likeliest cause, and programs seldom say so plainly.
abandon() {
	if [[ ! ${room_checked-} ]]; then check_room "$home" "${needed[@]}" || true; fi
	enter
	if [[ $phase != none ]]; then clear_state; fi
}

# stage SCRIPT UNIT reads a change from its input. SCRIPT is what the node runs by itself, and UNIT runs that at boot.
stage() {
	declare -ga edit_{kinds,paths,modes,owners,sources,stays,contents}'=()' {prune,written}'=()'
	declare -ga {kinds,paths,holds,edits,sources,modes,owners,stays}'=()'
	declare -ga {roles,names,need_services,scripts,inputs,arguments,first_arguments,argument_counts}'=()'
	# bases are the directories that may get a hold. needed maps each hold that the stage makes to its directory.
	declare -gA bases=() needed=()
	local n

	forget
	read_change
	trap abandon EXIT
	if [[ ! -d $home ]]; then (umask 022 && mkdir -p "$home" && sync "${home%/*}"); fi
	mkdir "$state" "$state/scratch"
	cd "$state" || exit
	for n in "${!roles[@]}"; do
		if [[ ${roles[n]} == prepare ]]; then run_command "$n" >/dev/null; fi
	done

	plan_edits
	make_holds
	write_new_files
	write_state "$1" "$2"
	# Not every file system can do this. One that is too full fails the check.
	fallocate --length $reserve_bytes reserve 2>/dev/null || true
	room_checked=yes
	check_room "$home" "${needed[@]}"
	sync -- "${written[@]}"
	advance incomplete staged
	trap - EXIT
}
