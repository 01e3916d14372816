#!/bin/bash
# Usage: parbake-vip hold|release
# Keeps $VIP on one control-plane node. The holder writes its name to $CLAIM_KEY in etcd once a second.
# Another node takes over once it has seen no write for some time, by its own clock.
# An etcd lease would take longer: a new leader gives every lease its full time again.
set -uo pipefail
PATH=@BIN@:$PATH
export ETCDCTL_ENDPOINTS=${ETCD_ENDPOINTS// /,}
export ETCDCTL_CACERT=$ETCD_CA ETCDCTL_CERT=$ETCD_CERT ETCDCTL_KEY=$ETCD_KEY

# Times are in milliseconds. The kernel drops the address by itself, so that a hung script cannot keep it.
# It may do so a second late. Source: check_lifetime in net/ipv4/devinet.c of Linux.
round_length=1000
drop_after=4500
take_after=$((drop_after + 1000))
# No node can have this name.
nobody='<nobody>'

is_holder=false
seen_revision=
last_status=

# now is a clock that nobody sets.
now() {
	local seconds
	read -r seconds _ </proc/uptime
	echo $((10#${seconds/./} * 10))
}

status() {
	if [[ $1 != "$last_status" ]]; then
		echo "$1"
		last_status=$1
	fi
}

# ask_etcd has a limit of its own, since etcdctl's does not apply to a transaction.
ask_etcd() {
	timeout 2 etcdctl "$@" 2>/dev/null
}

# write_claim CONDITION NAME prints SUCCESS or FAILURE, or nothing if etcd does not answer.
write_claim() {
	printf '%s\n\n%s\n\n\n' "$1" "put $CLAIM_KEY $2" | ask_etcd txn | head -n 1
}

write_own_claim() {
	write_claim "value(\"$CLAIM_KEY\") = \"$NODE_NAME\"" "$1"
}

# read_claim needs no leader, so the time of an election counts towards a takeover.
# A stale answer is harmless: the takeover is on the condition that the revision is still the last.
read_claim() {
	local answer claim
	answer=$(ask_etcd get --consistency=s --write-out=json "$CLAIM_KEY") || return
	claim=$(jq --raw-output '.kvs[0] | "\(.mod_revision // 0) \(.value // "" | @base64d)"' <<<"$answer") || return
	read -r revision holder <<<"$claim"
	holder=${holder:-$nobody}
	if [[ $revision != "$seen_revision" ]]; then
		seen_revision=$revision
		seen_at=$(now)
	fi
}

# find_link sets link and prefix_length. Beside the first address of its subnet the VIP is a secondary one,
# which the kernel never chooses as a source. If that first address goes, the VIP would take its place.
find_link() {
	local address
	read -r _ link _ address _ < <(ip -oneline -4 address show to "$NODE_ADDRESS" primary) || return
	prefix_length=${address#*/}
}

subnet_has_vip() {
	[[ $(ip -oneline -4 address show to "$VIP/$prefix_length") == *" $NODE_ADDRESS/"* ]]
}

# parbake-api-gate closes its gate while this API server is not ready and another is.
gate_is_closed() {
	nft list table inet parbake-api-gate &>/dev/null
}

is_fit() {
	if ! find_link; then
		status "standing aside: $NODE_ADDRESS is not the first address of its subnet on any link"
	elif ! subnet_has_vip; then
		status "standing aside: $VIP is outside the subnet of $NODE_ADDRESS/$prefix_length"
	elif gate_is_closed; then
		status "standing aside: this API server is not ready, and another is"
	else
		return 0
	fi
	return 1
}

# keep_address counts its lifetime from before the write, since the others may have seen that at once.
keep_address() {
	local lifetime=$(((round_start + drop_after - $(now)) / 1000))
	if ((lifetime < 1)); then
		return
	fi
	if ! ip address replace "$VIP/$prefix_length" dev "$link" valid_lft $lifetime preferred_lft $lifetime; then
		release
		return
	fi
	status "holding $VIP on $link"
	# The repeats are for a neighbour that missed the news. Both systems have arping, from iputils.
	# Sources: coreos-base/coreos in Flatcar's coreos-overlay, and manifest-lock.x86_64.json in fedora-coreos-config.
	if ((rounds_held < 3 || rounds_held % 30 == 0)); then
		arping -q -U -c 1 -I "$link" "$VIP" &
	fi
	rounds_held=$((rounds_held + 1))
}

drop_address() {
	is_holder=false
	ip -4 address flush to "$VIP"
}

# release lets another node take over at once.
release() {
	if drop_address; then
		write_own_claim "$nobody" >/dev/null || true
	fi
}

renew() {
	case $(write_own_claim "$NODE_NAME") in
	SUCCESS) keep_address ;;
	FAILURE) drop_address ;;
	*)
		status "etcd does not confirm the claim, so $VIP will lapse"
		rounds_held=0
		;;
	esac
}

stand_by() {
	if ! read_claim; then
		status "waiting for etcd at $ETCDCTL_ENDPOINTS"
	elif [[ $holder != "$nobody" && $holder != "$NODE_NAME" ]] && (($(now) - seen_at < take_after)); then
		status "standing by: $holder holds $VIP"
	else
		take_over
	fi
}

take_over() {
	case $(write_claim "mod(\"$CLAIM_KEY\") = \"$revision\"" "$NODE_NAME") in
	SUCCESS)
		is_holder=true
		rounds_held=0
		keep_address
		;;
	FAILURE) ;;
	*) status "etcd does not take a claim to $VIP" ;;
	esac
}

hold() {
	local rest
	while true; do
		round_start=$(now)
		if ! is_fit; then
			if $is_holder; then
				release
			fi
		elif $is_holder; then
			renew
		else
			stand_by
		fi
		rest=$((round_start + round_length - $(now)))
		sleep "$((rest > 0 ? rest : 0))e-3"
	done
}

case ${1-} in
hold) hold ;;
release) release ;;
*)
	echo "usage: parbake-vip hold|release" >&2
	exit 2
	;;
esac
