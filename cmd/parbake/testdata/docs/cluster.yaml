# The cluster that the commands in docs/ are run on. Files that the pages' own cluster files name stand beside it.
version: 1
name: demo
os: flatcar
dns: {nameservers: [192.0.2.53]}
nodes:
  - {name: cp1, ip: 192.0.2.11, mac: "52:54:00:00:00:11", roles: [control-plane], installDisk: /dev/sda}
  - {name: w1, ip: 192.0.2.21, mac: "52:54:00:00:00:21"}
  - {name: w2, ip: 192.0.2.22, mac: "52:54:00:00:00:22"}
pools:
  - {name: spot, maxNodes: 20}
