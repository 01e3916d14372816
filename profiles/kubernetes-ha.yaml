# Kubernetes that outlives the loss of any one node: three control-plane nodes, a worker and a pool.
version: 1
name: demo
os: flatcar                  # or fcos
sshKeys: []

link:
  gateway: 192.0.2.1
dns:
  nameservers: [192.0.2.53]

# Nodes try each control-plane node in turn. If you have a load balancer, name it:
# kubernetes:
#   endpoint: k8s.corp.example:6443

nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd]}
  - {name: cp2, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12", roles: [control-plane, etcd]}
  - {name: cp3, ip: 192.0.2.13/24, mac: "52:54:00:00:00:13", roles: [control-plane, etcd]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}

# One config for any number of further workers, which get their addresses from DHCP.
pools:
  - {name: spare, maxNodes: 20}
