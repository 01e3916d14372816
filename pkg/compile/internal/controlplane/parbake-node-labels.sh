#!/bin/bash
# Labels each node as it appears. It only adds, so two images that disagree cannot fight.
set -uo pipefail
api() { @BIN@/kubectl "$@"; }

while sleep 3; do
	api get nodes --watch -o json 2>/dev/null |
		jq --unbuffered -r --slurpfile wanted /etc/parbake/node-labels.json '.metadata as $node
			| $wanted[0].nodes[$node.name] // $wanted[0].pools[$node.labels["parbake.github.io/pool"] // ""] // {}
			| [to_entries[] | select($node.labels[.key] == null) | "\(.key)=\(.value)"]
			| select(length > 0) | [$node.name] + . | join(" ")' |
		while read -ra words; do api label node "${words[@]}"; done
done
