#!/bin/bash
# The phases of kubeadm init that touch only this node.
set -euo pipefail
PATH=@BIN@:$PATH
phase() { kubeadm init phase "$@" --config=/etc/kubernetes/kubeadm-config.yaml; }

# kubeadm keeps what it finds, so what an interrupted run left half written has to go.
rm -f /etc/kubernetes/ssl/{apiserver,apiserver-kubelet-client,front-proxy-client}.{crt,key} \
	/etc/kubernetes/{admin,super-admin,controller-manager,scheduler}.conf
phase certs all
for client in admin super-admin controller-manager scheduler; do
	phase kubeconfig "$client"
done

etcd_has_quorum() {
	for endpoint in $ETCD_ENDPOINTS; do
		curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 \
			${ETCD_CA:+--cacert "$ETCD_CA" --cert "$ETCD_CERT" --key "$ETCD_KEY"} "${endpoint%/}/health" >/dev/null && return
	done
}

# Without etcd the API server would crash, and the kubelet would then hold it back for minutes.
etcd_has_quorum || echo "waiting for etcd at $ETCD_ENDPOINTS"
until etcd_has_quorum; do sleep 0.5; done

phase control-plane all
sync
touch "$STATE_DIRECTORY/control-plane.done"
