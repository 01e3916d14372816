#!/bin/bash
# Approves a kubelet's request for a serving certificate, if kubelet-certs.jq has no objection.
# Any other stays pending. Its Node may yet catch up, or an operator may approve it.
set -uo pipefail
PATH=@BIN@:$PATH
declare -A reported

api() {
	kubectl --request-timeout=60s "$@"
}

# pending prints NAME REQUESTER BASE64 for each request that a node has made and nobody has answered.
# The sender chooses both names, so only plain words are let into that line.
pending() {
	api get csr --field-selector=spec.signerName=kubernetes.io/kubelet-serving --output=json | jq --raw-output '
		.items[]
		| select(.status.conditions == null and (.spec.groups | index("system:nodes")))
		| select(.metadata.name + .spec.username | test("\\A[a-z0-9:.-]+\\z"))
		| "\(.metadata.name) \(.spec.username) \(.spec.request)"'
}

# describe BASE64 prints a request's extensions and subject, and nothing else.
describe() {
	jq --raw-input --raw-output @base64d <<<"$1" | openssl req -noout -subject -nameopt RFC2253 \
		-text -reqopt no_header,no_version,no_subject,no_pubkey,no_attributes,no_sigdump
}

# Only what the decision needs, since it is read again for each request.
list_nodes() {
	api get nodes --output=json | jq '[.items[] | {
		name: .metadata.name,
		addresses: [.status.addresses[]?.address],
		ready: any(.status.conditions[]?; .type == "Ready" and .status == "True")}]'
}

review() {
	local requests nodes reserved name requester request objection
	requests=$(pending) || return
	if [[ -z $requests ]]; then
		return 0
	fi
	nodes=$(list_nodes) || return
	reserved=$(openssl x509 -noout -ext subjectAltName -in /etc/kubernetes/ssl/apiserver.crt) || return

	while read -r name requester request; do
		objection=$(jq --raw-output --arg requester "$requester" --arg request "$(describe "$request")" \
			--arg reserved "$reserved" --from-file /etc/parbake/kubelet-certs.jq <<<"$nodes") || continue
		if [[ -z $objection ]]; then
			api certificate approve -- "$name"
		elif [[ ${reported[$name]-} != "$objection" ]]; then
			reported[$name]=$objection
			echo "not approving $name of $requester: $objection"
		fi
	done <<<"$requests"
}

while sleep 10; do
	review
done
