#!/bin/bash
# Usage: kubelet.sh URL CONFIG PROBE FLAG...
set -euo pipefail
url=$1 config=$2 probe=$3
shift 3

kubelet=/var/tmp/${url//\//_}
[[ -e $kubelet ]] || curl --silent --show-error --fail --output "$kubelet" "$url"
chmod +x "$kubelet"
echo "$config" >/run/config.yaml
# A manager refuses the state that another policy has left.
rm -f /var/lib/kubelet/{cpu,memory}_manager_state
: >/run/kubelet.log

"$kubelet" --config=/run/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
	--hostname-override=w1 --node-ip=192.0.2.21 "$@" &>>/run/kubelet.log &
pid=$!
trap 'kill -KILL $pid 2>/dev/null || true; wait' EXIT
until grep -q 'Starting Kubelet Plugin Manager' /run/kubelet.log; do
	if ! kill -0 $pid 2>/dev/null; then
		cat /run/kubelet.log
		exit 1
	fi
	sleep 0.02
done
bash -e -c "$probe"
