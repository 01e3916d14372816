#!/bin/bash
# "record" notes the kubelet's resolver. "compare" restarts what has an older one.
set -euo pipefail
PATH=@BIN@:$PATH
recorded=/run/parbake/kubelet-resolver

# The node's own address is systemd-resolved's fallback, which stands for no nameserver.
settings() {
	grep -E '^(nameserver|search|domain|options)' "$RESOLV_CONF" | grep -vxF "nameserver ${NODE_IP%,*}" || true
}

# With no nameserver, a link is only down. With no record, parbake apply is about to restart the kubelet.
has_changed() {
	now=$(settings)
	[[ -e $recorded && $now == *nameserver* && $now != "$(<"$recorded")" ]]
}

if [[ $1 == record ]]; then
	mkdir -p /run/parbake
	settings >"$recorded"
	exit
fi

# The pause lets a rewrite finish. Before the kubelet's first start, nothing is recorded.
while sleep 1 && systemctl --quiet is-active kubelet.service && has_changed; do
	echo "$RESOLV_CONF has changed: restarting the kubelet"
	systemctl restart kubelet.service
	if [[ -e /etc/kubernetes/manifests/kube-controller-manager.yaml ]]; then
		# A pod keeps the resolver of its sandbox.
		crictl pods --quiet --namespace kube-system --label component=kube-controller-manager |
			xargs -r crictl --timeout 30s rmp --force
	fi
done
