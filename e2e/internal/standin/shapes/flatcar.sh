# shellcheck shell=bash disable=SC2154 # common.sh runs first
groupadd --gid 233 docker
groupadd --gid 232 etcd
useradd --system --uid 232 --gid etcd --home-dir /dev/null --shell /usr/sbin/nologin etcd
groupadd --gid 500 core
useradd --system --uid 500 --gid core --groups wheel,docker,systemd-journal --create-home --shell /bin/bash --password '*' core
split_accounts 'root|core' 'root|core|docker|sudo|systemd-journal|wheel'

mkdir -p /oem /opt/bin /var/kubernetes/kubelet-plugins/volume/exec /usr/libexec/kubernetes/kubelet-plugins/volume
ln -s /var/kubernetes/kubelet-plugins/volume/exec /usr/libexec/kubernetes/kubelet-plugins/volume/
ln -s ../lib/standin/update-ca-certificates /usr/sbin/

# Much of /etc is links.
for name in inputrc nsswitch.conf profile shells sudo.conf; do
	touch "/etc/$name"
	mv "/etc/$name" /usr/share/baselayout/
	ln -s "../usr/share/baselayout/$name" /etc/
done
ln -s ../../usr/share/baselayout/flatcar-profile.sh /etc/profile.d/
ln -sf ../usr/share/flatcar/lsb-release /etc/
ln -sf ../run/issue ../run/flatcar/motd ../run/systemd/resolve/resolv.conf /etc/
ln -s flatcar /etc/coreos

rm -r "$units"/NetworkManager* /etc/NetworkManager /usr/sbin/NetworkManager /usr/bin/{nmcli,nm-online,chronyc}
# Only the image for Azure has it.
mv /usr/sbin/chronyd /usr/lib/standin/

# The system's own units are wanted from /usr, so a config cannot disable them. Its one preset disables all.
systemctl --root=/ --quiet preset-all
cp -a --remove-destination /etc/systemd/system/. "$units"/
rm -r /etc/systemd/system/* /usr/lib/systemd/system-preset/*
echo 'disable *' >/usr/lib/systemd/system-preset/99-default.preset

# What systemd-sysext.service mounts over the units in mid-boot.
mv "$units"/docker.socket /usr/lib/standin/extensions/
cp -al "$units" /usr/lib/standin/merged-units
cp -al /usr/lib/standin/extensions/. /usr/lib/standin/merged-units/

# /etc as shipped. On the real system it is the lower layer of /etc.
cp -a /etc /usr/share/flatcar/etc
