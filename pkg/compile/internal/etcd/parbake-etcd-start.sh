#!/bin/bash
# Starts etcd. A member with no data first asks the others, who each answer one of:
#   empty ID       no data; ID is new with each wipe
#   founder IDS    founded a cluster with the empty members IDS
#   member         joined a cluster, or holds its data
# It founds a cluster only when all are empty, or a founder counted this very ID. With AWAIT_RESTORE it never does.
set -euo pipefail
PATH=@BIN@:$PATH
state=$ETCD_DATA_DIR/bootstrap

answer() {
	printf 'HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s' "${#1}" "$1" >"$state/answer.new"
	sync "$state/answer.new"
	mv "$state/answer.new" "$state/answer"
	sync "$state"
}

own_answer() { tail -n1 "$state/answer" 2>/dev/null || true; }

ask() {
	curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 \
		--cacert "$ETCDCTL_CACERT" --cert "$ETCDCTL_CERT" --key "$ETCDCTL_KEY" "$1" || true
}

say() {
	[[ $1 != "${said-}" ]] || return 0
	said=$1
	echo "$1"
	systemd-notify --status="$1" || true
}

# found IDS starts a new cluster. etcd derives its own IDs from the token, and turns away a disk that has others.
found() {
	answer "founder $1"
	say "founding a cluster: no member knows of an earlier one"
	ETCD_INITIAL_CLUSTER_TOKEN+=-$(tr ' ' '\n' <<<"$1" | LC_ALL=C sort | sha256sum | head -c 16)
	exec etcd --initial-cluster-state=new
}

# join takes the place of this node's former self, through a member that has quorum.
# Removing a dead voter and adding a learner can neither of them cost that quorum.
join() {
	local -x ETCDCTL_ENDPOINTS=$1 ETCDCTL_COMMAND_TIMEOUT=3s
	local former added
	etcdctl endpoint health &>/dev/null || return
	former=$(etcdctl member list | awk -F', ' '$3 == ENVIRON["ETCD_NAME"] || $4 == ENVIRON["ETCD_INITIAL_ADVERTISE_PEER_URLS"] { id = $1 } END { print id }') || return
	answer member
	touch "$state/learner"
	[[ -z $former ]] || etcdctl member remove "$former" || return
	added=$(etcdctl member add "$ETCD_NAME" --learner --peer-urls="$ETCD_INITIAL_ADVERTISE_PEER_URLS") || return
	say "joining the live cluster through $1"
	ETCD_INITIAL_CLUSTER=$(sed -n 's/^ETCD_INITIAL_CLUSTER="\(.*\)"$/\1/p' <<<"$added") exec etcd --initial-cluster-state=existing
}

until [[ $(ip -o address show to "$MEMBER_ADDRESS" -tentative) ]]; do
	say "waiting for this node to have its declared address, $MEMBER_ADDRESS"
	sleep 0.2
done

mkdir -p "$state"
if compgen -G "$ETCD_DATA_DIR/member/wal/*.wal" >/dev/null; then
	rm -f "$state/id"
	[[ $(own_answer) == founder* ]] || answer member
	exec etcd
fi

if [[ ! -s $state/id ]]; then
	id=$(openssl rand -hex 16)
	answer "empty $id"
	echo "$id" >"$state/id"
fi
id=$(<"$state/id")

while :; do
	own=$(own_answer) ids=$id reasons=""
	[[ $own != founder* ]] || found "${own#founder }"
	[[ $own == empty* ]] || reasons+="; this member has seen a live cluster"
	if [[ $AWAIT_RESTORE ]]; then
		reasons+="; etcd.awaitRestore is set, so run parbake-etcd-restore SNAPSHOT on one member"
	fi
	for other in $OTHER_MEMBERS; do
		IFS=, read -r name answer_url client_url <<<"$other"
		reply=$(ask "$answer_url")
		case $reply in
		"") reasons+="; $name does not answer" ;;
		empty*) ids+=" ${reply#empty }" ;;
		*)
			if [[ -z $AWAIT_RESTORE && $own == empty* && $reply == founder*$id* ]]; then
				found "${reply#founder }"
			fi
			join "$client_url" || reasons+="; $name belongs to a cluster that cannot take a member now"
			;;
		esac
	done
	[[ $reasons ]] || found "$ids"
	say "waiting, since this member has no data and an earlier cluster may exist: ${reasons#; }"
	sleep 0.5
done
