#!/bin/bash
# Prints the certificates in the kubelet's store, the folder $1. Each file also holds a key, which stays here.
# Source: pkg/kubelet/certificate/kubelet.go in Kubernetes, and util/certificate/certificate_store.go in client-go.
for file in "$1"/kubelet-{client,server}-current.pem; do
	if [[ -e $file ]]; then
		openssl x509 -in "$file"
	fi
done
