#!/bin/bash
# Prepares the network for a dockerd whose bridge is on $FLANNEL_SUBNET.
set -eu

if [[ -e /sys/class/net/docker0 && $(ip -4 -oneline address show docker0) != *" $FLANNEL_SUBNET "* ]]; then
	echo "removing docker0, which is not on $FLANNEL_SUBNET"
	ip link delete docker0
fi

# Since version 28, Docker drops packets for a container that do not come from its bridge: first in the raw
# table, then in the filter table. It keeps rules that stand ahead of its own, and these admit only the overlay.
overlay=(--source "$POD_NETWORK" --destination "$POD_NETWORK" ${TUNNEL:+--in-interface "$TUNNEL"} --jump ACCEPT)

# accept TABLE CHAIN
accept() {
	iptables --wait --table "$1" --check "$2" "${overlay[@]}" 2>/dev/null ||
		iptables --wait --table "$1" --insert "$2" "${overlay[@]}"
}

iptables --wait --new-chain DOCKER-USER 2>/dev/null || true
accept raw PREROUTING
accept filter DOCKER-USER
