#!/bin/bash
# Stops those of these units that the node has, and masks them, so that no boot starts them again.
# Usage: retire.sh UNIT...
units=()
for unit; do
	if [[ -f /etc/systemd/system/$unit ]]; then
		units+=("$unit")
	fi
done

if ((${#units[@]} > 0)); then
	systemctl stop "${units[@]}"
	# systemctl does not mask a unit whose file is in /etc.
	for unit in "${units[@]}"; do
		ln --symbolic --force /dev/null "/etc/systemd/system/$unit"
	done
	sync /etc/systemd/system
	systemctl daemon-reload
fi

# Pods outlive their kubelet, and among them are the API server and flannel.
if [[ " $* " == *" kubelet.service "* ]] && command -v crictl >/dev/null; then
	crictl --timeout=30s rmp --all --force >/dev/null || true
fi
