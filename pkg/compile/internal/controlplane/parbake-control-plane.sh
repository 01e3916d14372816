#!/bin/bash
# Has kubeadm write this node's static pods, once they can start.
set -euo pipefail
PATH=@BIN@:$PATH

etcd_has_quorum() {
	for endpoint in $ETCD_ENDPOINTS; do
		curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 \
			${ETCD_CA:+--cacert "$ETCD_CA" --cert "$ETCD_CERT" --key "$ETCD_KEY"} "${endpoint%/}/health" >/dev/null && return
	done
}

# Without etcd the API server would crash, and the kubelet would then hold it back for minutes.
etcd_has_quorum || echo "waiting for etcd at $ETCD_ENDPOINTS"
until etcd_has_quorum; do sleep 0.5; done

kubeadm init phase control-plane all --config=/etc/kubernetes/kubeadm-config.yaml
sync
touch /etc/kubernetes/control-plane.done
