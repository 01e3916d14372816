#!/bin/bash
# SSH answers before the boot is over. Later scripts should not have to care.
# Not --wait: for a user other than root it hangs unless some other client has subscribed to systemd's signals.
while state=$(systemctl is-system-running); [[ $state == initializing || $state == starting ]]; do
	sleep 1
done
echo "The system is $state."
