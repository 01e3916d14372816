#!/bin/bash
# Gives Fedora CoreOS a new deployment, with another release or other kernel arguments: VERB FOLDER ARGUMENT...
# Sources: coreos/rpm-ostree, src/app/rpmostree-builtin-{rebase,kargs,cleanup,rollback}.cxx,
# src/daemon/rpmostreed-transaction-types.cxx and rust/src/daemon.rs.
set -euo pipefail
verb=$1
work=$2
shift 2

fail() {
	echo "$*" >&2
	exit 1
}

# read_deployments sets the ids of the one that runs, and of the one that the next boot starts.
read_deployments() {
	local ids
	ids=$(rpm-ostree status --json | jq -r '.deployments | "\(.[] | select(.booted).id) \(.[0].id)"')
	read -r booted next <<<"$ids"
}

# Zincati is the driver until it restarts, in a change that also turns host.updates off.
rebase() {
	rpm-ostree rebase --bypass-driver "$@"
}

# prepare IMAGE downloads, and leaves the next boot as it is. With no image, the release stays.
prepare() {
	read_deployments
	if [[ $next != "$booted" ]]; then
		fail "another deployment awaits a reboot; reboot the node, or run rpm-ostree cleanup --pending on it"
	fi
	mkdir -p "$work"
	echo "$booted" >"$work/deployment"
	if [[ $1 ]]; then
		rebase --download-only "$1"
	fi
}

# deploy IMAGE FLAG... stages the deployment. The shutdown writes it to the boot loader, with a copy of /etc.
deploy() {
	local image=$1
	shift
	read_deployments
	if [[ $next != "$booted" ]]; then
		rpm-ostree cleanup --pending # what a first run has staged
	fi
	# The release comes first, since a new deployment prunes each image that none uses.
	if [[ $image ]]; then
		rebase "$image"
	fi
	if (($#)); then
		rpm-ostree kargs "$@"
	fi
}

# undo has the next boot start the old deployment. A second rollback would undo the first.
undo() {
	local old
	old=$(<"$work/deployment")
	read_deployments
	if [[ $next == "$old" ]]; then
		return
	elif [[ $booted == "$old" ]]; then
		rpm-ostree cleanup --pending
	else
		rpm-ostree rollback
	fi
}

case $verb in
prepare | deploy | undo) "$verb" "$@" ;;
*) fail "unknown verb $verb" ;;
esac
