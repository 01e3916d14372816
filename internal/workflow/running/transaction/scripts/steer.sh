#!/bin/bash
# shellcheck disable=SC2154 source=/dev/null # The scripts are joined, and share their variables.
# What the operator can ask of a transaction. Each takes hold by one rename, so it may be killed at any line.

# switch leaves the rename to the worker, so that no switch can begin with nothing to end it.
switch() {
	enter
	if [[ $phase != staged ]]; then fail "no change is staged on the node: its phase is $phase"; fi
	source ./plan
	make_volatile
	start_worker

	read_clock
	local end=$((now + 3000))
	while [[ -e phase.staged ]]; do
		if ((now > end)); then fail "the switch has not begun; see journalctl -u $worker on the node"; fi
		nap 0.005
		read_clock
	done
}

# confirm DIGEST
confirm() {
	local about
	lock
	enter
	if [[ $phase == trial || $phase == confirmed ]]; then
		mapfile -td '' about <about
		if [[ ${about[1]} != "$1" ]]; then fail "the node is trying another config, ${about[1]}"; fi
		advance trial confirmed 2>/dev/null || sync .
		find_phase
	fi
	case $phase in
	confirmed) clear_state ;;
	reverting | returning | settling | reverted)
		read_reason
		fail "the node has gone back to its old config: $reason"
		;;
	*) fail "no change awaits its confirmation on the node: its phase is $phase" ;;
	esac
}

# revert REASON
revert() {
	local verb=start
	lock
	enter
	case $phase in
	none | confirmed) fail "the node has no change to take back" ;;
	incomplete | staged)
		clear_state
		return
		;;
	# The worker may be waiting for a handler.
	switching) verb=restart ;;
	esac
	source ./plan
	give_up "$1"
	systemctl --no-block $verb "$worker" 2>/dev/null || start_worker
}

forget() {
	lock
	enter
	case $phase in
	none) ;;
	incomplete | staged | confirmed | reverted) clear_state ;;
	*) fail "another change is under way on the node, in the phase $phase; wait until it is confirmed or reverted" ;;
	esac
}
