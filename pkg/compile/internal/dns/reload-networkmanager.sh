#!/bin/bash
# Has NetworkManager begin or cease to tell systemd-resolved of the servers from DHCP. No link goes down.
set -euo pipefail
shopt -s nullglob

nmcli general reload

# systemd-resolved keeps what it was told, even through a restart. Each file has the index of a link as its name.
# Source: link_save_user in src/resolve/resolved-link.c of systemd.
if [[ -e /etc/NetworkManager/conf.d/parbake-dns.conf ]]; then
	for link in /run/systemd/resolve/netif/*; do
		resolvectl revert "${link##*/}"
	done
fi
