#!/bin/bash
# Usage: restart-time.sh UNIT...
# Restarts the one time service that this image uses. To start another would stop that one.
set -euo pipefail

for unit; do
	case $(systemctl show --property=ActiveState --value "$unit") in
	inactive) ;;
	*)
		systemctl reset-failed "$unit"
		systemctl restart "$unit"
		;;
	esac
done
