#!/bin/bash
# Runs when a node first mounts a file system at MOUNT. The working directory is the folder beneath it.
set -euo pipefail

# Two members with one member's data would break etcd's quorum, and so would one of another cluster.
claim_etcd_data() {
	local stamp=/var/lib/etcd/bootstrap/owner
	if [[ -d /var/lib/etcd/member && -s $stamp && $(<"$stamp") != "$ETCD_MEMBER" ]]; then
		echo "$MOUNT is not mounted, since it holds the etcd data of $(<"$stamp"), and this is $ETCD_MEMBER." \
			"If you no longer need that, run: sudo wipefs --all $DEVICE"
		return 1
	fi
	mkdir -p "${stamp%/*}"
	echo "$ETCD_MEMBER" >"$stamp"
}

# A kubelet prefers the certificates that it finds to those of its config, and exits at a checkpoint of
# other settings. Sources: pkg/kubelet/cm and cmd/kubeadm/app/constants in Kubernetes.
forget_earlier_kubelet() {
	rm --recursive --force /var/lib/kubelet/{pki,cpu_manager_state,memory_manager_state}
	rm --force /var/lib/kubelet/{config.yaml,instance-config.yaml,kubeadm-flags.env}
}

# written_paths prints what Ignition wrote to the folder beneath, each as ./PATH.
# It follows links in a path's folder, such as the system's /opt. One on the disk that leads elsewhere hides the path.
written_paths() {
	local path folder
	jq --raw-output '.paths | keys[] | select(startswith("/"))' /etc/parbake/node.json | while IFS= read -r path; do
		folder=$(readlink --canonicalize-missing "${path%/*}/")
		path=${folder%/}/${path##*/}
		if [[ $path/ != "$MOUNT"/* ]]; then
			continue
		fi
		path=.${path#"$MOUNT"}
		if [[ -e $path || -L $path ]]; then
			echo "$path"
		fi
	done
}

# Only these are copied. Whatever else is beneath may be older than the disk's data.
copy_written_paths() {
	local list paths
	list=$(written_paths)
	if [[ -z $list ]]; then
		return
	fi
	mapfile -t paths <<<"$list"
	tar --create --file=- --no-recursion --no-unquote "${paths[@]}" |
		tar --extract --file=- --numeric-owner --preserve-permissions --directory="$MOUNT"
	label "${paths[@]/#./$MOUNT}"
}

# label PATH... is not recursive, since containers' volumes have labels of their own.
label() {
	if [[ -e /sys/fs/selinux/enforce ]]; then
		restorecon "$@" || echo "restorecon failed in $MOUNT"
	fi
}

# A new file system has no label, and all that is made in it would inherit that.
label "$MOUNT"
if [[ $ETCD_MEMBER ]]; then
	claim_etcd_data
fi
if [[ /var/lib/kubelet/ == "$MOUNT"/* ]]; then
	forget_earlier_kubelet
fi
copy_written_paths
