#!/bin/bash
# Readies a root that has no systemd for a transaction, and starts a mirror on its own loopback link.
ln -s fd/0 /dev/stdin
mkdir -p /run/fakes /run/mirror
printf '#!/bin/bash\n' >/run/fakes/systemctl
cat >/run/fakes/systemd-run <<'END'
#!/bin/bash
while [[ $1 != -- ]]; do shift; done
setsid "${@:2}" </dev/null &>/dev/null &
END
chmod +x /run/fakes/*

ip link set lo up
ip address add "$1" dev lo
/usr/lib/standin/busybox httpd -p "$1:80" -h /run/mirror </dev/null &>/dev/null
