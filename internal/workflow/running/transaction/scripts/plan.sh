#!/bin/bash
# shellcheck disable=SC2034,SC2154 # The scripts are joined, and share their variables.
# Reads a change, and turns its edits into steps: arrays in which each index is one path.

# take NAME... sets each variable to the next field of the input. take_escaped leaves it as printf %b reads it.
take() {
	local variable
	for variable; do printf -v "$variable" %b "${fields[cursor++]}"; done
}

take_escaped() { printf -v "$1" %s "${fields[cursor++]}"; }

# read_change reads what encode.go writes.
read_change() {
	local fields cursor=0 record n i
	cat >"$volatile/input"
	mapfile -t fields <"$volatile/input"
	: >"$volatile/input"
	if [[ ${fields[*]: -1} != end ]]; then fail "the change did not arrive whole"; fi

	take from to note timeout reboots
	while take record && [[ $record != end ]]; do
		case $record in
		edit)
			n=${#edit_paths[@]}
			take edit_{kinds,paths,modes,owners,sources,stays}"[$n]"
			take_escaped "edit_contents[$n]"
			;;
		prune) take "prune[${#prune[@]}]" ;;
		command)
			n=${#roles[@]}
			take {roles,names,need_services,scripts,argument_counts}"[$n]"
			take_escaped "inputs[$n]"
			first_arguments[n]=${#arguments[@]}
			for ((i = 0; i < argument_counts[n]; i++)); do take "arguments[${#arguments[@]}]"; done
			;;
		esac
	done
}

# add_step KIND PATH EDIT [SOURCE] adds to what the switch does, with the mode and the owner of that edit.
add_step() {
	kinds+=("$1") paths+=("$2") holds+=("$base/$hold_name") edits+=("$3") sources+=("${4-}")
	modes+=("${edit_modes[$3]}") owners+=("${edit_owners[$3]}") stays+=("${edit_stays[$3]}")
}

# plan_path KIND PATH EDIT [SOURCE] adds the step, after one for each parent that may be missing by then.
plan_path() {
	local base parent='' settled='' rest=${2#/} missing=()
	while [[ $rest == */* ]]; do
		parent+=/${rest%%/*} rest=${rest#*/}
		if ((${#missing[@]} == 0)) && [[ -d $parent && ! ${replaced[$parent]-} ]]; then
			settled=$parent
			if [[ -L $parent && $(stat --format=%u -- "$parent") != "$EUID" ]]; then
				fail "$2 is behind the link $parent, which a user could point anywhere; remove it, or give it to root"
			fi
		else
			missing+=("$parent")
		fi
	done
	# The hold goes into the last directory on the way that the switch leaves in place.
	cd -P "$settled/" || exit
	base=${PWD%/}
	cd "$state" || exit
	bases["$base/"]=$base

	if [[ $1 != absent && $1 != guarded ]]; then
		for parent in "${missing[@]}"; do add_step parent "$parent" "$3"; done
	fi
	add_step "$@"
}

# plan_copy PATH EDIT SOURCE
plan_copy() {
	local entry
	if is_directory "$3"; then
		for entry in "$3"/*; do plan_copy "$1/${entry##*/}" "$2" "$entry"; done
	elif exists "$3"; then
		plan_path copy "$1" "$2" "$3"
	else
		plan_path absent "$1" "$2"
	fi
}

plan_edits() {
	local -A replaced=()
	local n path
	for n in "${!edit_paths[@]}"; do
		path=${edit_paths[n]}
		case ${edit_kinds[n]} in
		guarded) ;;
		directory) is_directory "$path" || replaced[$path]=1 ;;
		copy) is_directory "${edit_sources[n]}" || replaced[$path]=1 ;;
		*) replaced[$path]=1 ;;
		esac
	done
	for n in "${!edit_paths[@]}"; do
		if [[ ${edit_kinds[n]} == copy ]]; then
			plan_copy "${edit_paths[n]}" "$n" "${edit_sources[n]}"
		else
			plan_path "${edit_kinds[n]}" "${edit_paths[n]}" "$n" "${edit_sources[n]}"
		fi
	done
}
