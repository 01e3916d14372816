#!/bin/bash
# Runs once etcd is up, and gives a member that joined as a learner its vote.
set -euo pipefail
PATH=@BIN@:$PATH
state=$ETCD_DATA_DIR/bootstrap

# own_entry prints this member's ID, and whether it is a learner.
own_entry() {
	etcdctl member list | awk -F ', ' '$4 == ENVIRON["ETCD_INITIAL_ADVERTISE_PEER_URLS"] { print $1, $6 }'
}

# get_vote succeeds if this member then votes. etcd refuses to promote a learner until it has caught up.
get_vote() {
	local id is_learner
	read -r id is_learner <<<"$(own_entry)"
	case $is_learner in
	true) etcdctl member promote "$id" ;;
	false) return 0 ;;
	*) return 1 ;;
	esac
}

# From here on, a loss of data must make this a new member.
rm -f "$state/id"

if [[ -e $state/learner ]]; then
	until get_vote; do
		sleep 1
	done
	rm "$state/learner"
fi
