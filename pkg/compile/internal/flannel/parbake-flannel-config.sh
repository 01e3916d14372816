#!/bin/bash
# Stores a network config under $CONFIG_KEY unless etcd has one. Fails if that one means something else.
set -u
PATH=@BIN@:$PATH
ours=$(<"$1")

# A transaction is a condition, what to do if it holds, and what to do if not.
create() {
	printf 'create("%s") = "0"\n\nput %s \x27%s\x27\n\n\n' "$CONFIG_KEY" "$CONFIG_KEY" "$ours" | etcdctl txn >/dev/null
}

# meaning TEXT writes a config in one spelling: flannel ignores the case of keys, and has defaults.
meaning() {
	jq --compact-output --sort-keys 'walk(if type == "object" then with_entries(select(.value | IN(null, false, 0, "") | not) | .key |= ascii_downcase) end)
		| {subnetlen: ([24, (.network | split("/")[1] | tonumber) + 2] | max), enableipv4: true} + .
		| .backend |= {vxlan: {vni: 1, port: 8472}, wireguard: {listenport: 51820}}[.type // "udp"] + .' <<<"$1"
}

until create && stored=$(etcdctl get --print-value-only "$CONFIG_KEY"); do
	echo "waiting for etcd at $ETCDCTL_ENDPOINTS" >&2
	sleep 1
done

if [[ $stored != "$ours" && $(meaning "$stored") != "$(meaning "$ours")" ]]; then
	echo "the network config in etcd differs from this node's, and was left as it is" >&2
	echo "$CONFIG_KEY: $stored" >&2
	echo "$1: $ours" >&2
	exit 1
fi
