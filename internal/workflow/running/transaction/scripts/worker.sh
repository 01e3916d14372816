#!/bin/bash
# shellcheck disable=SC2154 source=/dev/null # The scripts are joined, and share their variables.
# What the node does by itself. systemd keeps the function work running from the switch to the end.

start_clock() {
	read_clock
	deadline=$((now + timeout * 100))
	echo $deadline >"$volatile/deadline"
}

# read_time_left sets left, in whole seconds.
read_time_left() {
	if [[ ! ${deadline-} ]]; then read -r deadline <"$volatile/deadline"; fi
	read_clock
	left=$(((deadline - now + 99) / 100))
}

# step NAME says what a failure is to be reported as.
step() {
	printf %s "$1" >"$volatile/step"
	: >"$volatile/log"
}

# attempt COMMAND... sets failure to nothing, or to the step that failed and its last lines.
# It must not be part of a condition, where bash would ignore errexit.
attempt() {
	local status
	set +e
	(
		set -e
		"$@"
	) >>"$volatile/log" 2>&1
	status=$?
	set -e
	failure=
	if ((status == 0)); then return; fi
	failure="could not $(<"$volatile/step")"
	if [[ -s $volatile/log ]]; then failure+=$':\n'$(tail -n 12 "$volatile/log" | tail -c 1500); fi
	echo "$failure"
}

# run_within SECONDS NUMBER
run_within() {
	local status=0
	step "${names[$2]}"
	run_command "$2" timeout --kill-after=5 "$1" || status=$?
	if ((status == 124 || status == 137)); then echo "it did not end in time"; fi
	return $status
}

# run_role ROLE runs those scripts in the time that the switch has left.
run_role() {
	local n
	for n in "${!roles[@]}"; do
		if [[ ${roles[n]} != "$1" ]]; then continue; fi
		read_time_left
		run_within $((left > 0 ? left : 1)) "$n"
	done
}

# do_steps PATTERN does the steps of those kinds.
do_steps() {
	local n
	for n in "${!paths[@]}"; do
		# shellcheck disable=SC2053 # It is a pattern.
		if [[ ${kinds[n]} != $1 ]]; then continue; fi
		step "change ${paths[n]}"
		do_step "$n"
	done
}

has_actions() { [[ ${roles[*]} == *first* || ${roles[*]} == *last* ]]; }

# sync_actions has to cover whole file systems, since an action may write anywhere.
sync_actions() {
	if has_actions; then sync --file-system "$units" . "${holds[@]}"; fi
}

# reboot_node shuts down in order, since that is when Fedora CoreOS writes a new deployment.
reboot_node() { systemctl reboot --check-inhibitors=no; }

carry_out() {
	do_steps guarded
	run_role first
	do_steps '!(guarded)'
	step "label the new files and write them to disk"
	relabel
	sync_steps
	if [[ ${stays[*]} == *true* ]]; then
		# Before this nothing has used the edits that stay, and a revert takes them back with the rest.
		: >edited
		sync .
	fi
	run_role last
	run_role reset
	step "end the switch"
	sync_actions
	if [[ $reboots == true ]]; then
		step reboot
		advance switching rebooting
		reboot_node
	else
		run_role run
		step "end the switch"
		advance switching trial
	fi
}

# finish does what is left after the last rename.
finish() {
	find_phase
	if [[ $phase == returning || $phase == settling ]]; then
		reboot_node
	elif [[ $phase == confirmed || $phase == reverted ]]; then
		lock
		# The operator may have been quicker.
		find_phase
		if [[ $phase == confirmed ]]; then clear_state; fi
		if [[ $phase == reverted ]]; then sweep; fi
	fi
}

# work UNIT takes the transaction from whatever phase it is in to its end.
work() {
	enter
	if [[ $phase == none || $phase == incomplete || ! -e plan ]]; then return; fi
	source ./plan
	if [[ $worker != "$1" ]]; then return; fi
	# kubectl would keep its cache in /.
	export HOME=$volatile

	if [[ $phase == staged ]]; then
		start_clock
		advance staged switching
		attempt carry_out
		if [[ $failure ]]; then give_up "$failure"; fi
	elif [[ $phase == switching ]]; then
		give_up "the switch was interrupted"
	fi

	while [[ -e phase.rebooting || -e phase.trial ]]; do
		read_time_left
		if ((left > 0)); then nap 0.2; else give_up "no confirmation came within ${timeout}s"; fi
	done
	if [[ -e phase.reverting ]]; then go_back; fi
	finish
}
