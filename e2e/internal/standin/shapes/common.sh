# shellcheck shell=bash
# Runs inside the root. Files under /usr are shared with other roots: replace them, never edit them.
units=/usr/lib/systemd/system

# With no machine id, systemd takes the boot for a first one and applies presets.
rm -rf /etc/{machine-id,hostname,ssh/ssh_host_*,sysctl.d,modules-load.d,init.d,rc?.d,apt} /var/lib/dbus/machine-id
rm -rf /var/{lib/{apt,dpkg},cache/*,log/*} /usr/lib/tmpfiles.d/{debian,home,provision}.conf /usr/lib/sysctl.d/*{debian,pid-max}.conf
mkdir -p /sysroot /var/log/journal

# Debian's extras, and what only costs time.
rm "$units"/sysinit.target.wants/{ldconfig.service,*binfmt*,sys-*,dev-hugepages.mount}
rm "$units"/sysinit.target.wants/systemd-{firstboot,hwdb-update,journal-catalog-update,sysusers,random-seed}.service
rm "$units"/multi-user.target.wants/{getty.target,systemd-logind.service} "$units"/ssh.{service,socket}
rm /usr/lib/systemd/system-generators/systemd-{getty,gpt-auto,hibernate-resume,rc-local,ssh,sysv,tpm2}-generator
ln -s ../standin-shell.service "$units"/sysinit.target.wants/

# Programs that one of the two systems lacks.
rm /usr/bin/{perl*,apt*,dpkg*} /usr/sbin/update-ca-certificates
mv /usr/bin/busybox /usr/lib/standin/

# An image for Docker, which has no registry to pull from.
mkdir -p /tmp/image/{bin,tmp}
cp /usr/lib/standin/busybox /tmp/image/bin/
chroot /tmp/image /bin/busybox --install -s /bin
tar -C /tmp/image -cf /usr/lib/standin/busybox.tar .
rm -r /tmp/image

groupadd --system wheel
