#!/bin/bash
# Runs once etcd is up. etcd refuses to promote a learner until it has caught up.
set -euo pipefail
PATH=@BIN@:$PATH
state=$ETCD_DATA_DIR/bootstrap

# From here on, a loss of data must make this a new member.
rm -f "$state/id"

while [[ -e $state/learner ]]; do
	own=$(etcdctl member list | awk -F', ' '$4 == ENVIRON["ETCD_INITIAL_ADVERTISE_PEER_URLS"] { print $1, $6 }') || true
	if [[ $own == *false ]] || { [[ $own ]] && etcdctl member promote "${own% *}"; }; then
		rm "$state/learner"
	else
		sleep 1
	fi
done
