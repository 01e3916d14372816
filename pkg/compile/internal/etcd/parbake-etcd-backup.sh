#!/bin/bash
# Saves a snapshot of this member, verifies it, prunes the old ones, and runs the command that copies it away.
# Usage: systemctl start parbake-etcd-backup
set -euo pipefail
shopt -s nullglob
PATH=@BIN@:$PATH
stem=$ETCD_BACKUP_FOLDER/$ETCD_BACKUP_NAME
# A snapshot gets its name only once it is verified.
unverified=$ETCD_BACKUP_FOLDER/.$ETCD_BACKUP_NAME.unverified

fail() {
	echo "$*" >&2
	exit 1
}

# etcdctl writes to a file with .part added.
discard_unverified() {
	rm -f "$unverified" "$unverified.part"
}

# comes_up UNIT waits for up to ten minutes while it starts, since a missed run is caught up during the boot.
comes_up() {
	local tries
	for ((tries = 0; tries < 300; tries++)); do
		if [[ -z $(systemctl show --property=Job --value "$1") ]]; then
			break
		fi
		sleep 2
	done
	systemctl is-active --quiet "$1"
}

# A member that is cut off from the others would hand out old data as a new snapshot.
# Unlike "endpoint health", a read still works when etcd is over its quota.
check_quorum() {
	if ! parbake-etcdctl get --keys-only health >/dev/null; then
		fail "no snapshot was saved: this member does not answer, or has no quorum"
	fi
}

# etcd exits when its disk is full. So a snapshot must leave it room for a copy of its database, and for its log.
check_room() {
	local mib=$((1024 * 1024)) log_mib=1024 database blocks_times_size needed free
	database=$(stat --format=%s "$ETCD_DATA_DIR/member/snap/db")
	blocks_times_size=$(stat --file-system --format='%a * %S' "$ETCD_BACKUP_FOLDER")
	needed=$((2 * database / mib + log_mib))
	free=$((blocks_times_size / mib))
	if ((free < needed)); then
		fail "no snapshot was saved: $ETCD_BACKUP_FOLDER has $free MiB free, and needs $needed MiB;" \
			"make room, or lower etcd.backup.keep and delete some snapshots"
	fi
}

# is_sound FILE. Its last 32 bytes are etcd's SHA-256 of the rest, which etcdutl checks only when it restores.
# Source: etcdutl/snapshot/v3_snapshot.go in github.com/etcd-io/etcd.
is_sound() {
	local stated actual
	stated=$(tail --bytes=32 "$1" | od --address-radix=n --format=x1 --output-duplicates | tr --delete ' \n')
	actual=$(head --bytes=-32 "$1" | sha256sum)
	[[ $actual == "$stated "* ]] && etcdutl snapshot status "$1" >/dev/null
}

# prune NEWEST deletes this member's oldest snapshots. It spares the newest, even if the clock has gone back.
prune() {
	local file others=()
	for file in "$stem"-????????T??????Z.db; do
		if [[ $file != "$1" ]]; then
			others+=("$file")
		fi
	done
	while ((${#others[@]} >= ETCD_BACKUP_KEEP)); do
		rm "${others[0]}"
		echo "pruned ${others[0]}"
		others=("${others[@]:1}")
	done
}

if [[ $ETCD_BACKUP_DISK ]] && ! comes_up "$ETCD_BACKUP_DISK"; then
	fail "no snapshot was saved: the disk of $ETCD_BACKUP_DISK is not mounted"
fi
mkdir -p "$ETCD_BACKUP_FOLDER"
discard_unverified
trap discard_unverified EXIT
if ! comes_up etcd.service; then
	fail "no snapshot was saved: etcd does not run; see systemctl status etcd"
fi
check_quorum
check_room

SNAPSHOT=$stem-$(date --utc +%Y%m%dT%H%M%SZ).db
export SNAPSHOT
if ! parbake-etcdctl snapshot save "$unverified"; then
	fail "no snapshot was saved: etcdctl failed"
fi
if ! is_sound "$unverified"; then
	fail "no snapshot was saved: the file was damaged; check the disk, and this member's database"
fi
mv "$unverified" "$SNAPSHOT"
sync "$ETCD_BACKUP_FOLDER"
echo "saved and verified $SNAPSHOT"
prune "$SNAPSHOT"

if (($# > 0)); then
	# env runs a program, and never a function of this script.
	if ! env -- "${@//\$SNAPSHOT/$SNAPSHOT}"; then
		fail "$SNAPSHOT is only on this node: $1 failed"
	fi
	echo "$1 has copied it away"
fi
