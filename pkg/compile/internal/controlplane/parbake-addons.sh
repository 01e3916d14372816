#!/bin/bash
# Brings what the cluster shares up to this image's REVISION, unless a newer image has been here.
# It keeps looking afterwards, since a restore of etcd takes the cluster back in time.
set -uo pipefail
PATH=@BIN@:$PATH
addons=/etc/kubernetes/addons
# This file exists once the cluster has heard of this installation.
claimed=/etc/parbake/addons.claimed
token_label=parbake.github.io/token

api() { kubectl --request-timeout=60s "$@"; }
system() { api --namespace=kube-system "$@"; }
apply() { api apply --server-side --force-conflicts --field-manager=parbake --filename "$@"; }
phase() { kubeadm init phase "$@" --config=/etc/kubernetes/kubeadm-config.yaml --kubeconfig="$KUBECONFIG"; }

# field NAME prints one value of the history.
field() { jq -r --arg name "$1" '.data[$name] // ""' <<<"$history"; }

read_history() {
	history=$(system get configmap parbake-addons --ignore-not-found -o json) || return
	if [[ -z $history ]]; then
		history=$(system create configmap parbake-addons -o json)
	fi
}

# claim enters this node in the history. A write that races with another fails.
claim() {
	local recorded registered next fresh=true
	mapfile -t recorded < <(jq -r '.data // {} | keys[] | select(startswith("node.")) | ltrimstr("node.")' <<<"$history")
	registered=$(api get nodes --ignore-not-found -o name "$NODE_NAME" "${recorded[@]}") || return
	# The others count a node's say only if its Node exists.
	if ((${#recorded[@]} > 0)) && ! grep -qxF "node/$NODE_NAME" <<<"$registered"; then
		echo "waiting for the kubelet to register $NODE_NAME"
		return 1
	fi
	if [[ -e $claimed ]]; then
		fresh=false
	fi
	next=$(jq --arg registered "${registered//node\//}" --argjson fresh $fresh \
		--from-file /etc/parbake/addons.jq <<<"$history") || return
	if [[ $next != "$(jq . <<<"$history")" ]]; then
		history=$(api replace --validate=false --filename=- -o json <<<"$next") || return
	fi
	touch $claimed
}

sync_tokens() {
	local valid id
	valid=$(field tokens)
	system delete secrets --selector="$token_label,$token_label notin ($(tr ' ' , <<<"${valid:-none}"))" || return
	for id in $valid; do
		if [[ ,$TOKENS, == *,$id,* ]]; then
			apply "$addons/tokens.yaml" --selector="$token_label=$id" || return
		fi
	done
}

# A newer kube-proxy has to wait for the last API server of a rolling upgrade.
peers_have_this_minor() {
	local behind
	behind=$(api get nodes --selector=node-role.kubernetes.io/control-plane -o json | jq -r '[.items[]
		| select(.metadata.name | IN(env.PEERS | split(" ")[]))
		| select(.status.nodeInfo.kubeletVersion | split(".")[1] | tonumber < (env.KUBERNETES_MINOR | tonumber))
		| .metadata.name] | join(" ")') || return
	if [[ $behind ]]; then
		echo "waiting for $behind to run Kubernetes 1.$KUBERNETES_MINOR too"
		return 1
	fi
}

apply_addons() {
	peers_have_this_minor || return
	apply "$addons/parbake" || return
	phase addon all || return
	phase upload-config all || return
	if [[ -d $addons/user ]]; then
		apply "$addons/user" || return
	fi
	system patch configmap parbake-addons --type=merge --patch="{\"data\": {\"applied\": \"$REVISION\"}}"
}

converge() {
	local history
	read_history || return
	if [[ $history == "${settled-}" ]]; then
		return
	fi
	apply "$addons/kubelet-client.yaml" || return
	claim || return
	sync_tokens || return
	if [[ $(field current) != "$REVISION" ]]; then
		echo "a newer image has set the add-ons; leaving them as they are"
	elif [[ $(field applied) == "$REVISION" ]]; then
		echo "the add-ons are those of this image"
	elif [[ $CANARY ]]; then
		echo "leaving the add-ons to $PEERS, whose Kubernetes is older"
	else
		apply_addons || return
	fi
	settled=$history
}

echo "waiting for the API server at $API_SERVER"
until api get --raw=/readyz &>/dev/null; do sleep 1; done

while true; do
	pause=1
	until converge; do
		sleep "$pause"
		pause=$((pause < 15 ? pause * 2 : 30))
	done
	systemd-notify --ready
	sleep 30
done
