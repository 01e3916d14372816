# shellcheck shell=bash disable=SC2154 # common.sh runs first
groupadd --gid 233 docker
groupadd --gid 232 etcd
useradd --system --uid 232 --gid etcd --home-dir /dev/null --shell /usr/sbin/nologin etcd
groupadd --gid 500 core
useradd --system --uid 500 --gid core --groups wheel,docker --create-home --shell /bin/bash --password '*' core

mkdir -p /opt/bin /var/kubernetes/kubelet-plugins/volume/exec /usr/libexec/kubernetes/kubelet-plugins/volume
ln -s /var/kubernetes/kubelet-plugins/volume/exec /usr/libexec/kubernetes/kubelet-plugins/volume/
ln -sf ../run/systemd/resolve/resolv.conf /etc/resolv.conf
ln -s ../lib/standin/update-ca-certificates /usr/sbin/

mkdir "$units"/{sockets,multi-user}.target.upholds
ln -s ../docker.socket "$units"/sockets.target.upholds/
ln -s ../containerd.service "$units"/multi-user.target.upholds/

rm -r "$units"/NetworkManager* /etc/NetworkManager /usr/sbin/{NetworkManager,chronyd} /usr/bin/{nmcli,nm-online,chronyc}
