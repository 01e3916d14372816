#!/bin/bash
# Waits for a valid lease and writes it where Docker's unit reads it. Restarts Docker if it had another.
set -eu
file=/run/flannel/docker.env

lease=$(@BIN@/parbake-flannel-wait)
read -r subnet mtu <<<"$lease"
settings="FLANNEL_SUBNET=$subnet
FLANNEL_MTU=$mtu"

previous=
if [[ -e $file ]]; then
	previous=$(<"$file")
fi
if [[ $settings == "$previous" ]]; then
	exit 0
fi

echo "$settings" >"$file.new"
mv "$file.new" "$file"
echo "Docker's bridge is $subnet, with MTU $mtu"
if [[ $previous ]]; then
	systemctl try-restart --no-block docker.service
fi
