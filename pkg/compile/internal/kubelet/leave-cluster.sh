#!/bin/bash
# Has a pool's kubelet use its token again. It keeps the old certificates until await-certificate.sh has seen a new one.
set -euo pipefail
pki=/var/lib/kubelet/pki

rm -f /etc/kubernetes/kubelet.conf
for use in client server; do
	if [[ -e $pki/kubelet-$use-current.pem ]]; then
		mv -f "$pki/kubelet-$use-current.pem" "$pki/kubelet-$use-former.pem"
	fi
done
