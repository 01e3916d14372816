# Kubernetes with flannel: one control-plane node and two workers.
version: 1
name: demo
os: flatcar                  # or fcos
sshKeys: []

link:
  gateway: 192.0.2.1
dns:
  nameservers: [192.0.2.53]

# An ip with a prefix length is set statically, on the card with that mac.
# Leave the prefix off to take the address from DHCP.
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}
  - {name: w2, ip: 192.0.2.22/24, mac: "52:54:00:00:00:22", os: fcos}   # a node may differ from the rest
