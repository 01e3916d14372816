#!/bin/bash
# Returns once every member has its vote and answers a read, so that one may be taken down.
# "member list" alone cannot tell: it goes on calling a wiped member started.
set -uo pipefail
PATH=@BIN@:$PATH
set -a
# shellcheck source=/dev/null
. /etc/etcd/etcd.env
set +a

# obstacle prints the first reason to wait, or nothing.
obstacle() {
	local members declared name peer_url client_url is_learner
	if ! members=$(parbake-etcdctl member list 2>/dev/null); then
		echo "$ETCD_NAME does not answer"
		return
	fi
	for declared in ${ETCD_INITIAL_CLUSTER//,/ }; do
		if [[ $members != *", ${declared#*=},"* ]]; then
			echo "${declared%%=*} is not a member"
			return
		fi
	done
	while IFS=, read -r _ _ name peer_url client_url is_learner; do
		if [[ $is_learner == true ]]; then
			echo "${name:-$peer_url} is still a learner"
			return
		elif ! ETCDCTL_ENDPOINTS=$client_url etcdctl --command-timeout=3s endpoint health &>/dev/null; then
			echo "${name:-$peer_url} is not healthy"
			return
		fi
	done <<<"${members// /}"
}

said=
while reason=$(obstacle) && [[ $reason ]]; do
	if [[ $reason != "$said" ]]; then
		echo "waiting: $reason" >&2
		said=$reason
	fi
	sleep 1
done
echo "every member votes and is healthy"
