#!/bin/bash
# shellcheck disable=SC2154 source=/dev/null # The scripts are joined, and share their variables.
# What the node does by itself. It has two ways in: work, which systemd keeps running, and boot.

# A script of a revert may take this many seconds, or the change's timeout if that is longer.
least_patience=120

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

reboot_node() { systemctl reboot --ignore-inhibitors; }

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

# persevere COMMAND... adds a failure to the reason, and goes on. Half a revert is better than none.
persevere() {
	attempt "$@"
	if [[ $failure ]]; then
		read_reason
		write_reason "$reason"$'\n'"On the way back, the node $failure"
	fi
}

# persevere_role ROLE [early]
persevere_role() {
	local n
	for n in "${!roles[@]}"; do
		if [[ ${roles[n]} != "$1" || ${2-} && ${need_services[n]} == true ]]; then continue; fi
		persevere run_within $((timeout > least_patience ? timeout : least_patience)) "$n"
	done
}

# undo_steps PATTERN
undo_steps() {
	local n
	for ((n = ${#paths[@]} - 1; n >= 0; n--)); do
		# shellcheck disable=SC2053 # It is a pattern.
		if [[ ${kinds[n]} != $1 ]] || ! is_to_be_undone "$n"; then continue; fi
		step "put back ${paths[n]}"
		persevere undo_step "$n"
	done
}

# undo [early] is carry_out backwards, as far as the handlers.
undo() {
	persevere_role undo-last "$@"
	undo_steps '!(guarded)'
	persevere_role undo-first "$@"
	undo_steps guarded
	persevere_role reset
	step "write the old files to disk"
	persevere sync_steps
	persevere sync_actions
}

needs_services() { [[ ${need_services[*]} == *true* ]]; }

# wait_for TARGET gives up in the end, since the change may be what keeps the boot from it.
wait_for() { timeout $least_patience systemctl start "$1" || true; }

go_back() {
	if [[ -e $volatile/rebooted ]]; then
		if needs_services; then wait_for basic.target; fi
		undo
		advance reverting returning
	else
		undo
		persevere_role run
		advance reverting reverted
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

# note_stale_boot marks a boot in which systemd, udev and the kernel may have read files that are to be taken back.
note_stale_boot() {
	if has_new_files; then : >"$volatile/stale"; fi
}

# recover takes back a change that a boot has cut short, before any service starts.
recover() {
	give_up "the node lost power or was rebooted before the change was confirmed"
	note_stale_boot
	undo early
	if needs_services; then
		: >"$volatile/rebooted"
		systemctl daemon-reload
		start_worker
		return
	fi
	if [[ -e $volatile/stale ]] || has_actions; then advance reverting returning; else advance reverting reverted; fi
	finish
}

# arrive ends the reboot of a revert. Each deployment of Fedora CoreOS has its own /etc, and the one that a rollback
# leads to still has the new files.
arrive() {
	note_stale_boot
	if [[ -e $volatile/stale ]]; then
		undo early
		advance returning settling
	else
		advance returning reverted
	fi
	finish
}

# boot runs once, early in each boot. It reboots only after a rename to a later phase, so it cannot loop.
boot() {
	make_volatile
	enter
	if [[ -e plan && $phase != incomplete ]]; then source ./plan; fi
	# The holds may be on any disk. A trial must not wait for one, since its change may be what keeps the disk away.
	if [[ $phase != rebooting && $phase != staged ]]; then wait_for local-fs.target; fi

	case $phase in
	rebooting)
		: >"$volatile/rebooted"
		start_clock
		advance rebooting trial
		start_worker
		;;
	switching | trial | reverting) recover ;;
	returning) arrive ;;
	settling)
		advance settling reverted
		finish
		;;
	reverted | confirmed) finish ;;
	esac
	: >"$volatile/booted"
}
