#!/bin/bash
# Waits $WAIT_SECONDS for a lease inside $POD_NETWORK, and prints its subnet and MTU. The file is matched, never run.
set -u
file=${1:-/run/flannel/subnet.env}
byte='(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])'
nl=$'\n'

# parse CIDR sets address and bits.
parse() {
	[[ $1 =~ ^$byte\.$byte\.$byte\.$byte/(30|[12]?[0-9])$ ]] || return
	address=$((BASH_REMATCH[1] << 24 | BASH_REMATCH[2] << 16 | BASH_REMATCH[3] << 8 | BASH_REMATCH[4])) bits=${BASH_REMATCH[5]}
}

# value NAME sets value. A line counts only once it has its end, and only if it is the one with that name.
value() {
	[[ $nl$text =~ $nl$1=([0-9./]+)$nl && $text != *$1=*$1=* ]] && value=${BASH_REMATCH[1]}
}

check() {
	problem='does not exist; see the log of flanneld'
	[[ -f $file ]] || return
	IFS= read -rN 4096 text <"$file"
	problem='has no valid FLANNEL_SUBNET'
	value FLANNEL_SUBNET && parse "$value" || return
	subnet=$value problem="has the subnet $value, which is not inside $POD_NETWORK"
	((bits > pod_bits && (address ^ pods) >> (32 - pod_bits) == 0)) || return
	problem='has no valid FLANNEL_MTU'
	value FLANNEL_MTU && [[ $value =~ ^[1-9][0-9]{2,4}$ ]] && ((value >= 576 && value <= 65535))
}

parse "$POD_NETWORK"
pods=$address pod_bits=$bits
# Reading from a pipe that stays silent is a sleep that starts no process.
exec 3<> <(:)
until check; do
	if ((SECONDS >= WAIT_SECONDS)); then
		echo "no lease after $WAIT_SECONDS s: $file $problem" >&2
		exit 1
	fi
	read -rt 0.05 -u 3
done
echo "$subnet $value"
