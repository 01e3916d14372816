#!/bin/bash
# shellcheck disable=SC2154 source=/dev/null # The scripts are joined, and share their variables.
# Takes a change back. All of it can be cut short and run again.

# A script of a revert may take this many seconds, or the change's timeout if that is longer.
least_patience=120

# persevere COMMAND... adds a failure to the reason, and goes on. Half a revert is better than none.
persevere() {
	attempt "$@"
	if [[ $failure ]]; then
		read_reason
		write_reason "$reason"$'\n'"On the way back, the node $failure"
	fi
}

# persevere_role ROLE [early] leaves out those that need services, if it is early in a boot.
persevere_role() {
	local n
	for n in "${!roles[@]}"; do
		if [[ ${roles[n]} != "$1" || ${2-} == early && ${need_services[n]} == true ]]; then continue; fi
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

# undo early|late is carry_out backwards, as far as the handlers.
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
		undo late
		advance reverting returning
	else
		undo late
		persevere_role run
		advance reverting reverted
	fi
}
