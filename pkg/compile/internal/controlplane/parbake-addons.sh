#!/bin/bash
# Brings what the cluster shares up to this image's REVISION, unless a newer image has been here.
#
# Builds have no date, so the cluster keeps the order itself, in the ConfigMap parbake-addons:
# a revision that it has never seen is new, and one that it has moved on from is old. An old one
# comes back only when all PEERS run it, which is a rollback and not a straggler.
set -uo pipefail
PATH=@BIN@:$PATH
addons=/etc/kubernetes/addons
api() { kubectl --server="$API_SERVER" --request-timeout=60s "$@"; }
apply() { api apply --server-side --force-conflicts --field-manager=parbake --filename="$1"; }
phase() { kubeadm init phase "$@" --config=/etc/kubernetes/kubeadm-config.yaml; }

# claim prints the ConfigMap's data after this node has had its say. A write that races with another fails.
claim() {
	local state
	state=$(api -n kube-system get configmap parbake-addons --ignore-not-found -o json) || return
	[[ $state ]] || state=$(api -n kube-system create configmap parbake-addons -o json) || return
	jq '.data["node." + env.NODE_NAME] = env.REVISION
		| .data as $data
		| ($data.superseded // "" | split(" ")) as $old
		| if $data.current != env.REVISION
			and (all($old[]; . != env.REVISION) or all(env.PEERS | split(" ")[]; $data["node." + .] == env.REVISION))
		then .data += {current: env.REVISION, applied: "", superseded: ($old - [env.REVISION] + [$data.current // empty] | join(" "))}
		else . end' <<<"$state" | api replace --validate=false --filename=- -o jsonpath='{.data}'
}

converge() {
	local behind data
	# A newer kube-proxy has to wait for the last API server of a rolling upgrade.
	behind=$(api get nodes --selector=node-role.kubernetes.io/control-plane -o json | jq -r '[.items[]
		| select(.metadata.name | IN(env.PEERS | split(" ")[]))
		| select(.status.nodeInfo.kubeletVersion | split(".")[1] | tonumber < (env.KUBERNETES_MINOR | tonumber))
		| .metadata.name] | join(" ")') || return
	if [[ $behind ]]; then
		echo "waiting for $behind to run Kubernetes 1.$KUBERNETES_MINOR too"
		return 1
	fi

	data=$(claim) || return
	if [[ $(jq -r .current <<<"$data") != "$REVISION" ]]; then
		echo "a newer image has set the add-ons; leaving them as they are"
	elif [[ $(jq -r .applied <<<"$data") != "$REVISION" ]]; then
		phase addon all && apply "$addons/parbake" && phase upload-config all &&
			api -n kube-system delete secrets --selector="parbake.github.io/token,parbake.github.io/token notin (${TOKENS:-none})" &&
			{ [[ ! -d $addons/user ]] || apply "$addons/user"; } &&
			api -n kube-system patch configmap parbake-addons --type=merge --patch="{\"data\": {\"applied\": \"$REVISION\"}}"
	fi
}

echo "waiting for the API server at $API_SERVER"
until api get --raw=/readyz &>/dev/null; do sleep 1; done

pause=1
until converge; do
	sleep "$pause"
	pause=$((pause < 15 ? pause * 2 : 30))
done
