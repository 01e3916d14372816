#!/bin/bash
# Starts a cluster of one from a snapshot. The other members, once wiped, join it by themselves.
# Usage: parbake-etcd-restore SNAPSHOT [FLAGS OF etcdutl snapshot restore]
set -euo pipefail
# shellcheck source=/dev/null
. /etc/etcd/etcd.env
snapshot=${1:?usage: parbake-etcd-restore SNAPSHOT}
shift

# holds_data URL asks another member, as parbake-etcd-start does. One that is off does not count.
holds_data() {
	local answer
	answer=$(curl --silent --fail --globoff --noproxy '*' --max-time 3 \
		--cacert "$ETCDCTL_CACERT" --cert "$ETCDCTL_CERT" --key "$ETCDCTL_KEY" "$1") || true
	[[ $answer && $answer != empty* ]]
}

for other in $OTHER_MEMBERS; do
	IFS=, read -r name answer_url _ <<<"$other"
	if holds_data "$answer_url"; then
		echo "$name still holds data, and there would be two clusters:" \
			"power it off, and wipe it before it boots again" >&2
		exit 1
	fi
done

# The folder's random name is the token too, which gives the cluster an ID of its own.
work=$(mktemp --directory "$ETCD_DATA_DIR/restore.XXXXXX")
# The revision jumps ahead, so that Kubernetes' watchers drop what they have cached.
@BIN@/etcdutl snapshot restore "$snapshot" "$@" \
	--data-dir="$work/new" \
	--name="$ETCD_NAME" \
	--initial-cluster="$ETCD_NAME=$ETCD_INITIAL_ADVERTISE_PEER_URLS" \
	--initial-cluster-token="${work##*/}" \
	--initial-advertise-peer-urls="$ETCD_INITIAL_ADVERTISE_PEER_URLS" \
	--bump-revision=@BUMP@ --mark-compacted

systemctl stop etcd.service
rm -f "$ETCD_DATA_DIR"/bootstrap/{answer,id,learner}
if [[ -d $ETCD_DATA_DIR/member ]]; then
	mv "$ETCD_DATA_DIR/member" "$work/before"
	echo "the data from before is kept in $work/before"
fi
mv "$work/new/member" "$ETCD_DATA_DIR/member"
systemctl start etcd.service
