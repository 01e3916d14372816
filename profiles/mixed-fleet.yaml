# One Kubernetes cluster of both systems and both architectures, with a canary for the next release of each layer.
version: 1
name: fleet
os: flatcar
sshKeys: []

# No kubelet may be newer than the control plane, so that moves first, then the canary, then the rest.
kubernetes:
  version: "1.37"

groups:
  fedora: {os: fcos}
  arm: {arch: arm64}
  settled: {kubernetes: {version: "1.36"}}
  canary: {os: flatcar, osChannel: beta}

# The addresses are those that DHCP gives.
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1, ip: 192.0.2.21, groups: [settled]}
  - {name: w2, ip: 192.0.2.22, groups: [settled, arm]}
  - {name: w3, ip: 192.0.2.23, groups: [settled, fedora]}
  - {name: w4, ip: 192.0.2.24, groups: [settled, fedora, arm]}
  - {name: w5, ip: 192.0.2.25, groups: [canary]}
