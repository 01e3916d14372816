#!/bin/bash
# Usage: parbake-flannel-config FILE
# Stores a network config under $CONFIG_KEY unless etcd has one. Fails if that one means something else.
set -u
PATH=@BIN@:$PATH
file=$1
ours=$(<"$file")

# A transaction is a condition, what to do if it holds, and what to do if not. An empty line ends each.
store_if_absent() {
	printf '%s\n\n%s\n\n\n' "create(\"$CONFIG_KEY\") = \"0\"" "put $CONFIG_KEY '$ours'" | etcdctl txn >/dev/null
}

# normalize CONFIG prints it in one spelling: flannel ignores the case of keys, and has defaults.
normalize() {
	jq --compact-output --sort-keys '
		def is_set: IN(null, false, 0, "") | not;
		def plain_keys: with_entries(select(.value | is_set) | .key |= ascii_downcase);
		def prefix_length: .network | split("/")[1] | tonumber;
		def network_defaults: {subnetlen: ([24, prefix_length + 2] | max), enableipv4: true};
		def backend_defaults: {vxlan: {vni: 1, port: 8472}, wireguard: {listenport: 51820}}[.type // "udp"];

		walk(if type == "object" then plain_keys else . end)
		| network_defaults + .
		| .backend |= backend_defaults + .' <<<"$1"
}

until store_if_absent && stored=$(etcdctl get --print-value-only "$CONFIG_KEY"); do
	echo "waiting for etcd at $ETCDCTL_ENDPOINTS" >&2
	sleep 1
done

if [[ $stored != "$ours" && $(normalize "$stored") != "$(normalize "$ours")" ]]; then
	echo "the network config in etcd differs from this node's, and was left as it is" >&2
	echo "$CONFIG_KEY: $stored" >&2
	echo "$file: $ours" >&2
	exit 1
fi
