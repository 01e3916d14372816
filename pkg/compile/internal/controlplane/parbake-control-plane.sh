#!/bin/bash
# Has kubeadm write this node's static pods, once they can start.
set -euo pipefail
PATH=@BIN@:$PATH

curl=(curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 --output /dev/null)
if [[ $ETCD_CA ]]; then
	curl+=(--cacert "$ETCD_CA" --cert "$ETCD_CERT" --key "$ETCD_KEY")
fi

etcd_has_quorum() {
	local endpoint
	for endpoint in $ETCD_ENDPOINTS; do
		if "${curl[@]}" "${endpoint%/}/health"; then
			return 0
		fi
	done
	return 1
}

# Without etcd the API server would crash, and the kubelet would then hold it back for minutes.
if ! etcd_has_quorum; then
	echo "waiting for etcd at $ETCD_ENDPOINTS"
	until etcd_has_quorum; do
		sleep 0.5
	done
fi

kubeadm init phase control-plane all --config=/etc/kubernetes/kubeadm-config.yaml
sync
touch /etc/kubernetes/control-plane.done
