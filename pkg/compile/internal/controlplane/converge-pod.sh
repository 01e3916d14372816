#!/bin/bash
# Usage: converge-pod.sh PROGRAM [stale|await]
# Gives a static pod the manifest that kubeadm writes now, and waits until it is ready. It restarts the pod once if
# the manifest is new, the pod is not ready, or its files are stale. With "await" it only waits.
set -euo pipefail
PATH=@BIN@:$PATH
program=$1
mode=${2-}
certs=/etc/kubernetes/ssl
manifests=/etc/kubernetes/manifests
manifest=$manifests/$program.yaml
# shellcheck source=/dev/null
. /etc/parbake/control-plane.env

ask() {
	curl --silent --fail --globoff --noproxy '*' --max-time 3 --output /dev/null "$@"
}

# The other two sign their own certificates. kubeadm's probes have the same address and ports.
is_ready() {
	local host=127.0.0.1
	if [[ $(<"$manifest") =~ --bind-address=([1-9][0-9.]+) ]]; then
		host=${BASH_REMATCH[1]}
	fi
	case $program in
	kube-controller-manager) ask --insecure "https://$host:10257/healthz" ;;
	kube-scheduler) ask --insecure "https://$host:10259/healthz" ;;
	*)
		ask --cacert $certs/ca.crt --cert $certs/apiserver-kubelet-client.crt \
			--key $certs/apiserver-kubelet-client.key "$API_SERVER/readyz"
		;;
	esac
}

# render prints the manifest. kubeadm writes to a folder that the kubelet does not see.
render() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	unshare --mount bash -ec '
		mount --types tmpfs none "$1"
		kubeadm init phase control-plane "${2#kube-}" --config=/etc/kubernetes/kubeadm-config.yaml >&2
		cat "$1/$2.yaml"' render $manifests "$program"
}

# The kubelet ignores a file whose name begins with a dot.
install_manifest() {
	local draft=$manifests/.$program
	if ! (umask 077 && printf '%s\n' "$1" >"$draft" && sync "$draft" && mv -f "$draft" "$manifest"); then
		rm -f "$draft"
		return 1
	fi
}

# The holder of the floating address lets another node take it. A later handler starts the unit again.
hand_over() {
	if [[ $program == kube-apiserver && -e /etc/systemd/system/parbake-vip.service ]]; then
		systemctl stop parbake-vip.service
	fi
}

# remove_sandbox ID lets the requests under way end. The API server would wait a minute for its watches too.
# With the sandbox goes the kubelet's count of crashes, and so its delay. The kubelet may be removing it as well.
remove_sandbox() {
	crictl ps --quiet --pod "$1" | xargs -r crictl stop --timeout=5 || true
	crictl --timeout 30s rmp --force "$1" || true
}

restart() {
	local sandboxes sandbox
	sandboxes=$(crictl pods --quiet --namespace kube-system --label component="$program")
	hand_over
	if [[ $wanted != "$installed" ]]; then
		install_manifest "$wanted"
	fi
	for sandbox in $sandboxes; do
		remove_sandbox "$sandbox"
	done
	# It starts the new pod, and may have been down with the other config.
	systemctl start kubelet.service
}

last_container() {
	crictl ps --all --latest --output=json --name "^$program\$"
}

# crashed prints the last container, once the pod has ended three times in a row.
crashed() {
	last_container | jq --raw-output --argjson before "$attempts_before" '.containers[]
		| select(.state == "CONTAINER_EXITED" and .metadata.attempt >= $before + 2)
		| .id'
}

await() {
	local tries=0 container
	until is_ready; do
		if ((++tries % 8 == 0)) && container=$(crashed) && [[ $container ]]; then
			echo "$program ends again and again:" >&2
			crictl logs --tail=8 "$container" >&2
			return 1
		fi
		sleep 0.5
	done
}

attempts_before=$(last_container | jq '.containers[0].metadata.attempt // 0')
if [[ $mode != await ]]; then
	installed=$(cat "$manifest" 2>/dev/null) || true
	wanted=$(render)
	if [[ $mode == stale || $wanted != "$installed" ]] || ! is_ready; then
		restart
	fi
fi
await
