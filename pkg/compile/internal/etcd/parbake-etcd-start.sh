#!/bin/bash
# Starts etcd. A member with no data first asks the others, who each answer one of:
#   empty ID       It has no data. The ID is new with each wipe.
#   founder IDS    It bootstrapped a cluster with the empty members IDS.
#   member         It joined a cluster, or holds the data of one.
# It bootstraps only if all are empty, or a founder counted this very ID. It joins if one has a cluster with a quorum.
# Otherwise it waits, because a member that it cannot hear may hold an earlier cluster.
set -euo pipefail
PATH=@BIN@:$PATH
state=$ETCD_DATA_DIR/bootstrap
last_status=

# report STATUS tells the journal and "systemctl status", unless that is what it last told them.
report() {
	if [[ $1 != "$last_status" ]]; then
		last_status=$1
		echo "$1"
		systemd-notify --status="$1" || true
	fi
}

# set_answer TEXT writes what parbake-etcd-answer serves. Others act on it, so it must outlast a power cut.
set_answer() {
	printf 'HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s' "${#1}" "$1" >"$state/answer.new"
	sync "$state/answer.new"
	mv "$state/answer.new" "$state/answer"
	sync "$state"
}

own_answer() {
	tail --lines=1 "$state/answer" 2>/dev/null || true
}

# ask URL prints another member's answer, or nothing.
ask() {
	curl --silent --fail --globoff --noproxy '*' --connect-timeout 1 --max-time 3 \
		--cacert "$ETCDCTL_CACERT" --cert "$ETCDCTL_CERT" --key "$ETCDCTL_KEY" "$1" || true
}

has_address() {
	[[ $(ip -oneline address show to "$MEMBER_ADDRESS" -tentative) ]]
}

has_data() {
	compgen -G "$ETCD_DATA_DIR/member/wal/*.wal" >/dev/null
}

has_seen_a_cluster() {
	[[ $(own_answer) != empty* ]]
}

may_bootstrap() {
	[[ -z $AWAIT_RESTORE ]] && ! has_seen_a_cluster
}

start_from_data() {
	rm -f "$state/id"
	# A founder keeps its answer, for a member that it counted and that is yet to ask.
	if [[ $(own_answer) != founder* ]]; then
		set_answer member
	fi
	exec @ETCD@
}

# bootstrap IDS starts etcd as a member of a new cluster.
bootstrap() {
	local ids=$1 digest
	set_answer "founder $ids"
	report "bootstrapping a cluster: no member knows of an earlier one"
	# etcd derives the cluster's ID from the token, and so turns away the disks of an earlier cluster.
	digest=$(tr ' ' '\n' <<<"$ids" | LC_ALL=C sort | sha256sum)
	ETCD_INITIAL_CLUSTER_TOKEN+=-${digest:0:16}
	exec @ETCD@ --initial-cluster-state=new
}

# former_self prints etcd's ID for the member that has this node's name or peer URL, or nothing.
former_self() {
	etcdctl member list | awk -F ', ' '
		$3 == ENVIRON["ETCD_NAME"] || $4 == ENVIRON["ETCD_INITIAL_ADVERTISE_PEER_URLS"] { id = $1 }
		END { print id }'
}

# try_to_join URL starts etcd in the cluster of the member at that URL. It returns only if it cannot.
# Neither removing a dead voter nor adding a learner can cost that cluster its quorum.
try_to_join() {
	local -x ETCDCTL_ENDPOINTS=$1 ETCDCTL_COMMAND_TIMEOUT=3s
	local former settings members
	etcdctl endpoint health &>/dev/null || return
	former=$(former_self) || return

	set_answer member
	touch "$state/learner"
	if [[ $former ]]; then
		etcdctl member remove "$former" || return
	fi
	settings=$(etcdctl member add "$ETCD_NAME" --learner --peer-urls="$ETCD_INITIAL_ADVERTISE_PEER_URLS") || return

	report "joining the live cluster through $1"
	members=$(sed --quiet 's/^ETCD_INITIAL_CLUSTER="\(.*\)"$/\1/p' <<<"$settings")
	ETCD_INITIAL_CLUSTER=$members exec @ETCD@ --initial-cluster-state=existing
}

# try_to_start ID asks each other member once, and bootstraps or joins. It returns only if it has to wait.
try_to_start() {
	local own_id=$1 empty_ids=$1 reasons=""
	local other name answer_url client_url answer

	if has_seen_a_cluster; then
		reasons+="; this member has seen a live cluster"
	fi
	if [[ $AWAIT_RESTORE ]]; then
		reasons+="; etcd.awaitRestore is set, so run parbake-etcd-restore SNAPSHOT on one member"
	fi

	for other in $OTHER_MEMBERS; do
		IFS=, read -r name answer_url client_url <<<"$other"
		answer=$(ask "$answer_url")
		if [[ -z $answer ]]; then
			reasons+="; $name does not answer"
		elif [[ $answer == empty* ]]; then
			empty_ids+=" ${answer#empty }"
		elif [[ $answer == founder*$own_id* ]] && may_bootstrap; then
			bootstrap "${answer#founder }"
		elif ! try_to_join "$client_url"; then
			reasons+="; $name belongs to a cluster that cannot take a member now"
		fi
	done

	if [[ -z $reasons ]]; then
		bootstrap "$empty_ids"
	fi
	report "waiting, since this member has no data and an earlier cluster may exist: ${reasons#; }"
}

until has_address; do
	report "waiting for this node to have its declared address, $MEMBER_ADDRESS"
	sleep 0.2
done

mkdir -p "$state"
if has_data; then
	start_from_data
fi

if [[ ! -s $state/id ]]; then
	id=$(openssl rand -hex 16)
	set_answer "empty $id"
	echo "$id" >"$state/id"
fi
id=$(<"$state/id")

# A bootstrap that ended before etcd wrote any data is repeated, since others may have followed it.
previous=$(own_answer)
if [[ $previous == founder* ]]; then
	bootstrap "${previous#founder }"
fi

while true; do
	try_to_start "$id"
	sleep 0.5
done
