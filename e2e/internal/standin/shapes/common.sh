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

# split_accounts USERS GROUPS leaves in /etc only the accounts that match these patterns. The rest move to /usr,
# where the name service finds them but useradd and usermod do not.
split_accounts() {
	local users="^($1):" groups="^($2):" name uid gid home shell
	mkdir /usr/lib/userdb
	while IFS=: read -r name _ uid gid _ home shell; do
		printf '{"userName": "%s", "uid": %d, "gid": %d, "homeDirectory": "%s", "shell": "%s"}\n' \
			"$name" "$uid" "$gid" "$home" "$shell" >"/usr/lib/userdb/$name.user"
		ln -s "$name.user" "/usr/lib/userdb/$uid.user"
	done <<<"$(grep -Ev "$users" /etc/passwd)"
	while IFS=: read -r name _ gid _; do
		printf '{"groupName": "%s", "gid": %d}\n' "$name" "$gid" >"/usr/lib/userdb/$name.group"
		ln -s "$name.group" "/usr/lib/userdb/$gid.group"
	done <<<"$(grep -Ev "$groups" /etc/group)"
	sed -i -E "/$users/!d" /etc/{passwd,shadow}
	sed -i -E "/$groups/!d" /etc/{group,gshadow}
}
