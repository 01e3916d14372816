#!/bin/bash
# Usage: check.sh [unit:NAME | probe:NAME | certificate:PATH]...
# Prints what the node sees, and judges nothing. Each section begins with a record separator and its name.
set -euo pipefail
units=()
certificates=()
transfers=()
group_separator=$'\035'

section() {
	printf '\n\036%s\n' "$1"
}

# ask NAME CURL_ARGUMENT... adds a transfer to the one call of curl. Its section ends with its status and its error.
ask() {
	transfers+=(--next --silent --globoff --noproxy '*' --max-time 3
		--write-out "\n%{http_code} %{errormsg}\n$group_separator$1\n" "${@:2}")
}

# setting DEFAULT PATTERN FILE... sets value to the pattern's group, from the last file that has it.
setting() {
	local file text
	value=$1
	for file in "${@:3}"; do
		if [[ -f $file ]]; then
			IFS= read -rd '' text <"$file" || true
			if [[ $text =~ $2 ]]; then
				value=${BASH_REMATCH[1]}
			fi
		fi
	done
}

# host_of ADDRESS sets host to where a server that is bound to that address answers.
host_of() {
	case $1 in
	0.0.0.0 | ::) host=127.0.0.1 ;;
	*:*) host=[$1] ;;
	*) host=$1 ;;
	esac
}

# /health makes a linearizable read, and fails while an alarm is raised.
# Source: server/etcdserver/api/etcdhttp/health.go of etcd.
probe_etcd() {
	local dir=/etc/ssl/etcd/ssl
	local tls=(--cacert "$dir/ca.pem" --cert "$dir/member.pem" --key "$dir/member-key.pem")
	ask etcd "${tls[@]}" https://127.0.0.1:2379/health
	ask etcd-status "${tls[@]}" --data '{}' https://127.0.0.1:2379/v3/maintenance/status
}

probe_control_plane() {
	local dir=/etc/kubernetes/ssl pod
	setting https://127.0.0.1:6443 $'\nAPI_SERVER="?([^"\n]+)' /etc/parbake/control-plane.env
	ask api-server --cacert "$dir/ca.crt" --cert "$dir/apiserver-kubelet-client.crt" \
		--key "$dir/apiserver-kubelet-client.key" "$value/readyz"
	# These two sign their own certificates. kubeadm's probes have the same ports.
	for pod in controller-manager:10257 scheduler:10259; do
		setting 127.0.0.1 '--bind-address=([0-9a-f.:]+)' "/etc/kubernetes/manifests/kube-${pod%:*}.yaml"
		host_of "$value"
		ask "${pod%:*}" --insecure "https://$host:${pod#*:}/healthz"
	done
}

probe_gate() {
	if nft list table inet parbake-api-gate &>/dev/null; then
		section closed-gate
	fi
}

probe_kubelet() {
	local files=(/var/lib/kubelet/config.yaml /etc/kubernetes/kubelet.conf.d/*.conf
		/etc/kubernetes/kubelet-config.yaml /etc/systemd/system/kubelet.service)
	setting 127.0.0.1 'healthz-?[Bb]ind-?[Aa]ddress[:=][ "'\'']*([0-9a-f.:]+)' "${files[@]}"
	host_of "$value"
	setting 10248 'healthz-?[Pp]ort[:=] ?([0-9]+)' "${files[@]}"
	if [[ $value != 0 ]]; then
		ask kubelet "http://$host:$value/healthz"
	fi
}

probe_flannel() {
	setting '' 'FLANNEL_SUBNET=([0-9./]+)' /run/flannel/subnet.env
	section flannel
	echo "$value"
}

# The kernel keeps a neighbour's link address for as long as it answers.
has_answered() {
	[[ $(ip neighbour show to "$gateway" dev "$link" nud all) =~ lladdr|NOARP ]]
}

# A datagram to the discard port has the kernel ask for the address, which it does for three seconds.
answers_now() {
	local tries target=$gateway
	if [[ $gateway == fe80:* ]]; then
		target+=%$link
	fi
	{ echo >"/dev/udp/$target/9"; } 2>/dev/null || true
	for ((tries = 0; tries < 30; tries++)); do
		if has_answered; then
			return 0
		fi
		sleep 0.1
	done
	return 1
}

probe_gateway() {
	local family gateway link
	section silent-gateways
	for family in -4 -6; do
		if [[ $(ip "$family" route show default 2>/dev/null) =~ via\ ([0-9a-f.:]+)\ dev\ ([^[:space:]]+) ]]; then
			gateway=${BASH_REMATCH[1]}
			link=${BASH_REMATCH[2]}
			has_answered || answers_now || echo "$gateway"
		fi
	done
}

for argument; do
	case $argument in
	unit:*) units+=("${argument#*:}") ;;
	probe:*) "probe_${argument#*:}" ;;
	certificate:*)
		if [[ -f ${argument#*:} ]]; then
			certificates+=("${argument#*:}")
		fi
		;;
	esac
done

if ((${#transfers[@]} > 0)); then
	section answers
	curl --disable "${transfers[@]:1}" || true
fi

# Only certificates leave the node, whatever else a file holds.
if ((${#certificates[@]} > 0)); then
	awk 'FNR == 1 { inside = 0; printf "\n\036certificate %s\n", FILENAME }
		/^-----BEGIN / { inside = /BEGIN CERTIFICATE/ }
		inside
		/^-----END / { inside = 0 }' "${certificates[@]}"
fi

# The units come last, so that one that crashed during the probes shows. --state limits only the pattern.
section units
properties=Id,LoadState,ActiveState,SubState,Job,Result,Type,Restart,RemainAfterExit,NRestarts,StatusText
properties+=,WantedBy,RequiredBy,ConditionResult,ConditionTimestampMonotonic,ActiveEnterTimestampMonotonic
systemctl show --property="$properties" --state=failed -- '*' "${units[@]}"

section boot
read -r boot_id </proc/sys/kernel/random/boot_id
read -r uptime _ </proc/uptime
echo "$boot_id $uptime $EPOCHSECONDS"
