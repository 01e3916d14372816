# Three Docker hosts on one flannel overlay: a container on any of them reaches the others by address.
version: 1
name: overlay
os: flatcar # or fcos
sshKeys: []

flannel:
  mode: docker
  backend: vxlan # or host-gw, wireguard

link:
  gateway: 192.0.2.1
dns:
  nameservers: [192.0.2.53]

# Each mac picks the network card that takes the address. Leave out the /24 for an address that DHCP gives.
nodes:
  - {name: node1, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: node2, roles: [etcd, worker], ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}
  - {name: node3, roles: [etcd, worker], ip: 192.0.2.13/24, mac: "52:54:00:00:00:13"}
