#!/bin/bash
# Waits for a lease inside $POD_NETWORK, and prints its subnet and MTU. The file is never run.
set -u
file=${1:-/run/flannel/subnet.env}
byte='(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])'
newline=$'\n'

# parse_cidr sets address and bits.
parse_cidr() {
	[[ $1 =~ ^$byte\.$byte\.$byte\.$byte/(30|[12]?[0-9])$ ]] || return
	address=$((BASH_REMATCH[1] << 24 | BASH_REMATCH[2] << 16 | BASH_REMATCH[3] << 8 | BASH_REMATCH[4]))
	bits=${BASH_REMATCH[5]}
}

# parse_line sets value, from the only line with that name, if it is whole.
parse_line() {
	[[ $text != *$1=*$1=* && $newline$text =~ $newline$1=([0-9./]+)$newline ]] || return
	value=${BASH_REMATCH[1]}
}

parse_lease() {
	problem='does not exist; see the log of flanneld'
	[[ -f $file ]] || return
	IFS= read -rN 4096 text <"$file"

	problem='has no valid FLANNEL_SUBNET'
	parse_line FLANNEL_SUBNET || return
	parse_cidr "$value" || return
	subnet=$value

	problem="has the subnet $subnet, which is not inside $POD_NETWORK"
	((bits > pod_bits && (address ^ pod_address) >> (32 - pod_bits) == 0)) || return

	problem='has no valid FLANNEL_MTU'
	parse_line FLANNEL_MTU || return
	mtu=$value
	[[ $mtu =~ ^[1-9][0-9]{2,4}$ ]] && ((mtu >= 576 && mtu <= 65535))
}

parse_cidr "$POD_NETWORK"
pod_address=$address
pod_bits=$bits

# Reading a silent pipe is a sleep that starts no process.
exec 3<> <(:)
until parse_lease; do
	if ((SECONDS >= WAIT_SECONDS)); then
		echo "no lease after $WAIT_SECONDS s: $file $problem" >&2
		exit 1
	fi
	read -rt 0.05 -u 3
done
echo "$subnet $mtu"
