#!/bin/bash
# "record" notes the resolver that the kubelet starts with. "compare" restarts what has an older one.
set -euo pipefail
PATH=@BIN@:$PATH
recorded=/run/parbake/kubelet-resolver
settings() { grep -E '^(nameserver|search|domain|options)' "$RESOLV_CONF" || true; }

if [[ $1 == record ]]; then
	mkdir -p "${recorded%/*}"
	settings >"$recorded"
	exit
fi

# The pause lets a rewrite finish. A file with no nameserver is a link that is down, not a change.
while sleep 1 && now=$(settings) && [[ $now == *nameserver* && $now != "$(<"$recorded")" ]] && systemctl -q is-active kubelet.service; do
	echo "$RESOLV_CONF has changed: restarting the kubelet"
	systemctl restart kubelet.service
	if [[ -e /etc/kubernetes/manifests/kube-controller-manager.yaml ]]; then
		# A pod keeps the resolv.conf of its sandbox, so the sandbox has to go.
		crictl pods -q --namespace kube-system --label component=kube-controller-manager | xargs -r crictl --timeout 30s rmp --force
	fi
done
