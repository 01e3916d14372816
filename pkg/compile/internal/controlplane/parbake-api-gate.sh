#!/bin/bash
# Refuses other machines' connections while this node's API server is not ready and another is.
# A client moves on to the next address only when it cannot connect, so it would stay with one that has lost etcd.
set -uo pipefail
certs=/etc/kubernetes/ssl

# is_ready URL. The certificate is for clusters that answer no anonymous request.
is_ready() {
	curl --silent --fail --globoff --noproxy '*' --max-time 4 --output /dev/null --cacert $certs/ca.crt \
		--cert $certs/apiserver-kubelet-client.crt --key $certs/apiserver-kubelet-client.key "$1/readyz"
}

another_is_ready() {
	local server
	for server in $OTHER_API_SERVERS; do
		if is_ready "$server"; then
			return 0
		fi
	done
	return 1
}

gate_is_closed() {
	nft list table inet parbake-api-gate &>/dev/null
}

close_gate() {
	if ! gate_is_closed; then
		echo "this API server is not ready: sending its clients to the others"
		nft --file - <<-END
			table inet parbake-api-gate {
				chain input {
					type filter hook input priority filter;
					iif != lo tcp dport ${API_SERVER##*:} reject with tcp reset
				}
			}
		END
	fi
}

open_gate() {
	if gate_is_closed; then
		echo "taking clients again"
		nft delete table inet parbake-api-gate
	fi
}

trap open_gate EXIT
failures=0
while sleep 2; do
	if is_ready "$API_SERVER"; then
		failures=0
	else
		failures=$((failures + 1))
	fi
	# One slow answer is no reason to cut every watch.
	if ((failures >= 2)) && another_is_ready; then
		close_gate
	else
		open_gate
	fi
done
