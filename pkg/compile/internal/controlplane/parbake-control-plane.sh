#!/bin/bash
# Has kubeadm write this node's static pods, each once it can start.
set -euo pipefail
PATH=@BIN@:$PATH
certs=/etc/kubernetes/ssl
manifests=/etc/kubernetes/manifests

ask() {
	curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 --output /dev/null "$@"
}

etcd_has_quorum() {
	local endpoint tls=()
	if [[ $ETCD_CA ]]; then
		tls=(--cacert "$ETCD_CA" --cert "$ETCD_CERT" --key "$ETCD_KEY")
	fi
	for endpoint in $ETCD_ENDPOINTS; do
		if ask "${tls[@]}" "${endpoint%/}/health"; then
			return 0
		fi
	done
	return 1
}

api_is_ready() {
	ask --cacert $certs/ca.crt --cert $certs/apiserver-kubelet-client.crt --key $certs/apiserver-kubelet-client.key \
		"$API_SERVER/readyz"
}

# await CHECK WHAT
await() {
	if ! "$1"; then
		echo "waiting for $2"
		until "$1"; do
			sleep 0.25
		done
	fi
}

# pull_ahead PROGRAM uses the time of a wait. If it fails, the kubelet pulls the image, and says what is wrong.
pull_ahead() {
	local image
	for image in $UNPINNED_IMAGES; do
		if [[ $image == */$1:* ]] && ! crictl inspecti "$image" &>/dev/null; then
			crictl pull "$image" || true
		fi
	done
}

write_pod() {
	kubeadm init phase control-plane "$1" --config=/etc/kubernetes/kubeadm-config.yaml
}

# Those of an earlier config must not start under a newer kubelet.
rm -f $manifests/kube-{apiserver,controller-manager,scheduler}.yaml

# Without etcd the API server would crash, and the kubelet would then hold it back for minutes.
pull_ahead kube-apiserver
await etcd_has_quorum "etcd at $ETCD_ENDPOINTS"
write_pod apiserver

# A new API server refuses the others until it has made their roles. They would back off for up to a minute.
pull_ahead kube-controller-manager
pull_ahead kube-scheduler
await api_is_ready "the API server at $API_SERVER"
write_pod controller-manager
write_pod scheduler

sync $manifests/* $manifests
touch /etc/kubernetes/control-plane.done
