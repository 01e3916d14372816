#!/bin/bash
# shellcheck disable=SC2154 source=/dev/null # The scripts are joined, and share their variables.
# What a boot does about an open transaction, before the network and the services start.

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
