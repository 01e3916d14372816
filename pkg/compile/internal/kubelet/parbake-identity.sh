#!/bin/bash
set -euo pipefail
address() { ip -o "$1" address show dev "$2" scope global primary -tentative 2>/dev/null | awk -F'[ /]+' 'NR == 1 { print $4 }'; }

until link=${LINK:-$(ip -j -4 route show default | jq -r '.[0].dev // empty')} && ip=$(address -4 "$link") && [[ $ip ]]; do
	[[ ${told-} ]] || echo "waiting for an IPv4 address on ${LINK:-the link of the default route}"
	told=yes
	sleep 0.5
done
[[ -z $DUAL_STACK ]] || { v6=$(address -6 "$link") && ip+=${v6:+,$v6}; }

# The name is kept, since the node's certificate is for it.
name=$STATE_DIRECTORY/node-name
if [[ $POOL && ! -s $name ]]; then
	chosen=$(uname -n | tr '[:upper:]' '[:lower:]')
	if [[ $chosen =~ ^(localhost|linux|fedora|flatcar)(\.|$) || ! $chosen =~ ^[a-z0-9][a-z0-9.-]{0,62}$ ]]; then
		chosen=$NODE_NAME-$(tr -d : <"/sys/class/net/$link/address")
		[[ $KEEP_HOSTNAME ]] || hostnamectl set-hostname "$chosen" || true
	fi
	echo "$chosen" >"$name"
fi
[[ -z $POOL ]] || NODE_NAME=$(<"$name")

mkdir -p /run/parbake
printf 'NODE_NAME=%s\nNODE_IP=%s\n' "$NODE_NAME" "$ip" | tee /run/parbake/identity.env
