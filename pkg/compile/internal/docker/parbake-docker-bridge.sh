#!/bin/bash
# Prepares the network for a dockerd whose bridge is on $FLANNEL_SUBNET.
set -eu

bridge_is_on_another_subnet() {
	[[ -e /sys/class/net/docker0 && $(ip -4 -oneline address show docker0) != *" $FLANNEL_SUBNET "* ]]
}

# admit_overlay TABLE CHAIN
admit_overlay() {
	local rule=(--source "$POD_NETWORK" --destination "$POD_NETWORK")
	if [[ $TUNNEL ]]; then
		rule+=(--in-interface "$TUNNEL")
	fi
	if ! iptables --wait --table "$1" --check "$2" "${rule[@]}" --jump ACCEPT 2>/dev/null; then
		iptables --wait --table "$1" --insert "$2" "${rule[@]}" --jump ACCEPT
	fi
}

if bridge_is_on_another_subnet; then
	echo "removing docker0, which is not on $FLANNEL_SUBNET"
	ip link delete docker0
fi

# Since version 28, Docker drops packets for a container that do not come from its bridge: first in the raw
# table, then in the filter table. It keeps rules that stand ahead of its own, and these admit only the overlay.
iptables --wait --new-chain DOCKER-USER 2>/dev/null || true
admit_overlay raw PREROUTING
admit_overlay filter DOCKER-USER
