#!/bin/bash
# Usage: restart-pod.sh PATTERN...
# Replaces flannel's containers that are older than one of the files. For a new manifest the kubelet may have done so.
set -euo pipefail
PATH=@BIN@:$PATH

# shellcheck disable=SC2048,SC2086 # The arguments are patterns.
written=$({ stat --format=%.9Z $* 2>/dev/null || true; } | sort --numeric-sort | tail --lines=1)

# containers old|new prints those that run. One from the future is from before the clock was set back.
containers() {
	crictl ps --output=json --name '^(kube-)?flannel$' --label io.kubernetes.pod.namespace=kube-system |
		jq --raw-output --arg age "$1" --argjson written "${written:-0}" '.containers[]
			| (.createdAt | tonumber / 1e9 | if . > $written and . <= now then "new" else "old" end) as $its
			| select($its == $age)
			| .id'
}

old=$(containers old)
for container in $old; do
	crictl stop --timeout=10 "$container"
	# The kubelet would count it as a crash, and hold the next one back. It may have removed it already.
	crictl rm "$container" || true
done

while [[ $old && -z $(containers new) ]]; do
	sleep 0.5
done
