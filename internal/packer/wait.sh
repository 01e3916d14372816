#!/bin/bash
# SSH answers before the boot is over. Later scripts should not have to care.
state=$(systemctl is-system-running --wait)
echo "The system is $state."
