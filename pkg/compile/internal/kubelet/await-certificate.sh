#!/bin/bash
# Waits for the certificate that a pool's token brings. If none comes, the kubelet gets its former ones back:
# on the way back from a change, the cluster has already revoked the token of the earlier config.
set -euo pipefail
pki=/var/lib/kubelet/pki

# The controller manager approves and signs within seconds, or after an election of 15 s.
for ((tries = 0; tries < 40; tries++)); do
	if [[ -e $pki/kubelet-client-current.pem ]]; then
		rm -f $pki/kubelet-{client,server}-former.pem
		exit 0
	fi
	sleep 1.5
done

for use in client server; do
	if [[ -e $pki/kubelet-$use-former.pem ]]; then
		mv -f "$pki/kubelet-$use-former.pem" "$pki/kubelet-$use-current.pem"
	fi
done
systemctl restart kubelet.service
echo "the pool's token has brought no certificate in a minute; apply the file to the control plane first" >&2
exit 1
