#!/bin/bash
# Labels each node as it appears. It only adds, so two images that disagree cannot fight.
set -uo pipefail
PATH=@BIN@:$PATH

watch_nodes() {
	kubectl get nodes --watch --output=json 2>/dev/null
}

# missing_labels reads Nodes, and prints NAME KEY=VALUE... for each that lacks some of its labels.
missing_labels() {
	jq --unbuffered --raw-output --slurpfile file /etc/parbake/node-labels.json '
		.metadata as $node
		| ($node.labels["parbake.github.io/pool"] // "") as $pool
		| ($file[0].nodes[$node.name] // $file[0].pools[$pool] // {}) as $wanted
		| [$wanted | to_entries[] | select($node.labels[.key] == null) | "\(.key)=\(.value)"]
		| select(length > 0)
		| [$node.name] + .
		| join(" ")'
}

# A watch ends when the API server does.
while sleep 3; do
	watch_nodes | missing_labels | while read -ra name_and_labels; do
		kubectl label node "${name_and_labels[@]}"
	done
done
