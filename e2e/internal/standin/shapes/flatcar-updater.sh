# shellcheck shell=bash

# The partition table of a new disk.
mkdir /var/lib/standin
echo "1 0 1 $(sed -n 's/^VERSION=//p' /usr/lib/os-release)" >/var/lib/standin/vda3
echo "0 0 0 none" >/var/lib/standin/vda4
