#!/bin/bash
# Waits for a valid lease and writes it where Docker's unit reads it. Restarts Docker if it had another.
set -eu
file=/run/flannel/docker.env

lease=$(@BIN@/parbake-flannel-wait)
options="FLANNEL_SUBNET=${lease% *}
FLANNEL_MTU=${lease#* }"
previous=
[[ -e $file ]] && previous=$(<$file)
[[ $options == "$previous" ]] && exit

echo "$options" >$file.new
mv $file.new $file
echo "Docker's bridge is ${lease% *}, with MTU ${lease#* }"
if [[ $previous ]]; then
	systemctl try-restart --no-block docker.service
fi
