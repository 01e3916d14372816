# shellcheck shell=bash

# The deployment of a new disk.
id=fedora-coreos-image.0
mkdir -p /var/lib/standin/$id
echo $id | tee /var/lib/standin/{deployments,booted} >/dev/null
echo "$(sed -n 's/^OSTREE_VERSION=//p' /usr/lib/os-release | xargs)" \
	ostree-image-signed:docker://quay.io/fedora/fedora-coreos:stable >/var/lib/standin/$id/origin
echo "options mitigations=auto,nosmt" >/var/lib/standin/$id/entry.conf
