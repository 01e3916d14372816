#!/bin/bash
# Serves the answer that parbake-etcd-start writes, to holders of an etcd certificate.
set -uo pipefail

# serve serves the files of the current folder for a minute.
# openssl takes one client at a time, so a stalled one is cut off by starting afresh.
serve() {
	timeout 60 openssl s_server -quiet -HTTP -accept "$ANSWER_LISTEN" \
		-cert "$ETCD_CERT_FILE" -key "$ETCD_KEY_FILE" -CAfile "$ETCD_TRUSTED_CA_FILE" \
		-no-CApath -no-CAstore -partial_chain -Verify 4 -verify_return_error </dev/null &>/dev/null
}

while sleep 0.2; do
	if cd "$ETCD_DATA_DIR/bootstrap" 2>/dev/null; then
		serve
	fi
done
