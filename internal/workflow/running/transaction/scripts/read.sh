#!/bin/bash
# shellcheck disable=SC2154 # The scripts are joined, and share their variables.

# find_public_phase sets phase to one that the Go side knows.
find_public_phase() {
	enter
	case $phase in
	rebooting) phase=switching ;;
	returning | settling) phase=reverting ;;
	reverted) if [[ -e $boot_unit ]]; then phase=reverting; fi ;;
	# With the unit gone, a boot would not clear what is left.
	confirmed) if [[ -e $boot_unit ]]; then phase=none; else phase=incomplete; fi ;;
	esac
}

# report prints the phase, From, To, the note, the reason and each superseded digest, with a NUL after each.
report() {
	local about=() superseded=() reason=
	find_public_phase
	if [[ $phase != none && $phase != incomplete ]]; then mapfile -td '' about <about || true; fi
	if [[ $phase == reverting || $phase == reverted ]]; then read_reason; fi
	if [[ -e $home/superseded ]]; then mapfile -t superseded <"$home/superseded"; fi
	printf '%s\0' "$phase" "${about[0]-}" "${about[1]-}" "${about[2]-}" "$reason" "${superseded[@]}"
}

# await HUNDREDTHS reports once the node is not at work, or after that time.
await() {
	make_volatile
	read_clock
	local end=$((now + $1)) pause=0.01 soon=$((now + 100))
	while find_public_phase && [[ $phase == switching || $phase == reverting ]] && ((now < end)); do
		if ((now > soon)); then pause=0.05; fi
		nap $pause
		read_clock
	done
	report
}
