#!/bin/bash
# Usage: last-lines.sh unit|container NAME
set -euo pipefail
lines=15

if [[ $1 == unit ]]; then
	journalctl --boot --quiet --no-pager --output=cat --lines=$lines --unit="$2"
else
	container=$(crictl ps --all --latest --quiet --name "^$2\$")
	crictl logs --tail=$lines "$container" 2>&1
fi
