#!/bin/bash
# SSH answers before the boot is over. Later scripts should not have to care.

# Not --wait: for a user other than root it hangs unless some other client has subscribed to systemd's signals.
is_booting() {
	state=$(systemctl is-system-running)
	[[ $state == initializing || $state == starting ]]
}

while is_booting; do
	sleep 1
done
echo "The system is $state."
