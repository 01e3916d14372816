#!/bin/bash
# Returns once every member has its vote and answers a read, so that one may be taken down.
# "member list" alone cannot tell: it goes on calling a wiped member started.
set -uo pipefail
PATH=@BIN@:$PATH
set -a
# shellcheck source=/dev/null
. /etc/etcd/etcd.env
set +a

is_healthy() {
	ETCDCTL_ENDPOINTS=$1 etcdctl --command-timeout=3s endpoint health &>/dev/null
}

# reason_to_wait prints the first reason, or nothing.
reason_to_wait() {
	local members declared name peer_url client_url is_learner
	if ! members=$(parbake-etcdctl member list 2>/dev/null); then
		echo "$ETCD_NAME does not answer"
		return
	fi

	for declared in ${ETCD_INITIAL_CLUSTER//,/ }; do
		IFS='=' read -r name peer_url <<<"$declared"
		if [[ $members != *", $peer_url,"* ]]; then
			echo "$name is not a member"
			return
		fi
	done

	# A member has no name until it has started.
	while IFS=, read -r _ _ name peer_url client_url is_learner; do
		if [[ $is_learner == true ]]; then
			echo "${name:-$peer_url} is still a learner"
			return
		elif ! is_healthy "$client_url"; then
			echo "${name:-$peer_url} is not healthy"
			return
		fi
	done <<<"${members// /}"
}

last_reason=
while true; do
	reason=$(reason_to_wait)
	if [[ -z $reason ]]; then
		break
	fi
	if [[ $reason != "$last_reason" ]]; then
		echo "waiting: $reason" >&2
		last_reason=$reason
	fi
	sleep 1
done
echo "every member votes and is healthy"
