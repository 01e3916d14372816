#!/bin/bash
set -euo pipefail

first_address() {
	ip -o "$1" address show dev "$link" scope global primary -tentative 2>/dev/null |
		awk -F '[ /]+' 'NR == 1 { print $4 }'
}

find_address() {
	link=${LINK:-$(ip -json -4 route show default | jq -r '.[0].dev // empty')}
	ip=$(first_address -4) && [[ $ip ]]
}

is_own_name() {
	[[ $1 =~ ^[a-z0-9][a-z0-9.-]{0,62}$ && ! $1 =~ ^(localhost|linux|fedora|flatcar)(\.|$) ]]
}

choose_name() {
	name=$(uname -n | tr '[:upper:]' '[:lower:]')
	if ! is_own_name "$name"; then
		name=$NODE_NAME-$(tr -d : <"/sys/class/net/$link/address")
		if [[ -z $KEEP_HOSTNAME ]]; then
			hostnamectl set-hostname "$name" || true
		fi
	fi
}

if ! find_address; then
	echo "waiting for an IPv4 address on ${LINK:-the link of the default route}"
	until find_address; do
		sleep 0.5
	done
fi
if [[ $DUAL_STACK ]] && ipv6=$(first_address -6); then
	ip+=${ipv6:+,$ipv6}
fi

if [[ $POOL ]]; then
	# The name is kept, since the node's certificate is for it.
	kept=$STATE_DIRECTORY/node-name
	if [[ ! -s $kept ]]; then
		choose_name
		echo "$name" >"$kept"
	fi
	NODE_NAME=$(<"$kept")
fi

mkdir -p /run/parbake
printf 'NODE_NAME=%s\nNODE_IP=%s\n' "$NODE_NAME" "$ip" | tee /run/parbake/identity.env
