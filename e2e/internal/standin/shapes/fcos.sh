# shellcheck shell=bash disable=SC2154 # common.sh runs first

# Debian's own accounts sit on the ids that Fedora CoreOS gives to etcd and kube.
sed -i -E 's/:99([4-8]):99[4-8]:/:89\1:89\1:/' /etc/passwd
sed -i -E 's/:99([4-8]):/:89\1:/' /etc/group
groupadd --system --gid 997 etcd
useradd --system --uid 998 --gid etcd --home-dir /var/lib/etcd --shell /usr/sbin/nologin etcd
groupadd --system --gid 994 kube
useradd --system --uid 996 --gid kube --home-dir / --shell /usr/sbin/nologin kube
groupadd --system docker
split_accounts root 'root|adm|docker|sudo|systemd-journal|wheel'
sed -i 's|^SHELL=.*|SHELL=/bin/bash|' /etc/default/useradd

# shellcheck disable=SC2114 # those of the stand-in, which become links
rm -r /home /mnt /opt /root /srv /usr/local /var/opt
mkdir -p /var/{home,mnt,opt,roothome,srv,usrlocal/{bin,sbin}} /etc/{sysctl.d,modules-load.d,pki/ca-trust/source/anchors,zincati/config.d}
ln -s var/{home,mnt,opt,srv} /
ln -s var/roothome /root
ln -s ../var/usrlocal /usr/local

rm "$units"/systemd-{networkd,timesyncd}* /usr/lib/systemd/systemd-{networkd,timesyncd}* /usr/bin/networkctl
rm /usr/sbin/{conntrack,ipset} /usr/lib/systemd/ntp-units.d/*timesync*

# The image comes with its presets applied, in /etc.
systemctl --root=/ --quiet preset-all

# /etc as shipped, against which ostree merges.
cp -a /etc /usr/etc
