# Kubernetes on forty machines in two racks, each on a VLAN over a bond, behind a proxy.
version: 1
name: racks
os: flatcar
sshKeys: []
installDisk: /dev/sda

link:
  bond: {members: [eno1, eno2], mode: 802.3ad}
  mtu: 9000
dns:
  nameservers: [192.0.2.53]
  search: [corp.example]
host:
  ntp: [time.corp.example]
  proxy:
    # For a proxy with a password, write {env: PROXY_URL}.
    http: http://proxy.corp.example:3128
    https: http://proxy.corp.example:3128
    noProxy: [.corp.example]
  # caCertificates: [corp-ca.pem]
artifacts:
  registries:
    docker.io:
      mirror: https://registry.corp.example
      # username: nodes
      # password: {env: REGISTRY_PASSWORD}
    registry.k8s.io:
      mirror: https://registry.corp.example
    ghcr.io:
      mirror: https://registry.corp.example

groups:
  a:
    link: {vlan: 10, gateway: 192.0.2.1}
    labels: {topology.kubernetes.io/zone: a}
  b:
    link: {vlan: 20, gateway: 198.51.100.1}
    labels: {topology.kubernetes.io/zone: b}

nodes:
  - {name: a01, groups: [a], ip: 192.0.2.11/24, mac: "52:54:00:00:0a:01", roles: [control-plane]}
  - {name: a02, groups: [a], ip: 192.0.2.12/24, mac: "52:54:00:00:0a:02", roles: [control-plane]}
  - {name: a03, groups: [a], ip: 192.0.2.13/24, mac: "52:54:00:00:0a:03"}
  - {name: a04, groups: [a], ip: 192.0.2.14/24, mac: "52:54:00:00:0a:04"}
  - {name: a05, groups: [a], ip: 192.0.2.15/24, mac: "52:54:00:00:0a:05"}
  - {name: a06, groups: [a], ip: 192.0.2.16/24, mac: "52:54:00:00:0a:06"}
  - {name: a07, groups: [a], ip: 192.0.2.17/24, mac: "52:54:00:00:0a:07"}
  - {name: a08, groups: [a], ip: 192.0.2.18/24, mac: "52:54:00:00:0a:08"}
  - {name: a09, groups: [a], ip: 192.0.2.19/24, mac: "52:54:00:00:0a:09"}
  - {name: a10, groups: [a], ip: 192.0.2.20/24, mac: "52:54:00:00:0a:10"}
  - {name: a11, groups: [a], ip: 192.0.2.21/24, mac: "52:54:00:00:0a:11"}
  - {name: a12, groups: [a], ip: 192.0.2.22/24, mac: "52:54:00:00:0a:12"}
  - {name: a13, groups: [a], ip: 192.0.2.23/24, mac: "52:54:00:00:0a:13"}
  - {name: a14, groups: [a], ip: 192.0.2.24/24, mac: "52:54:00:00:0a:14"}
  - {name: a15, groups: [a], ip: 192.0.2.25/24, mac: "52:54:00:00:0a:15"}
  - {name: a16, groups: [a], ip: 192.0.2.26/24, mac: "52:54:00:00:0a:16"}
  - {name: a17, groups: [a], ip: 192.0.2.27/24, mac: "52:54:00:00:0a:17"}
  - {name: a18, groups: [a], ip: 192.0.2.28/24, mac: "52:54:00:00:0a:18"}
  - {name: a19, groups: [a], ip: 192.0.2.29/24, mac: "52:54:00:00:0a:19"}
  - {name: a20, groups: [a], ip: 192.0.2.30/24, mac: "52:54:00:00:0a:20"}
  - {name: b01, groups: [b], ip: 198.51.100.11/24, mac: "52:54:00:00:0b:01", roles: [control-plane]}
  - {name: b02, groups: [b], ip: 198.51.100.12/24, mac: "52:54:00:00:0b:02"}
  - {name: b03, groups: [b], ip: 198.51.100.13/24, mac: "52:54:00:00:0b:03"}
  - {name: b04, groups: [b], ip: 198.51.100.14/24, mac: "52:54:00:00:0b:04"}
  - {name: b05, groups: [b], ip: 198.51.100.15/24, mac: "52:54:00:00:0b:05"}
  - {name: b06, groups: [b], ip: 198.51.100.16/24, mac: "52:54:00:00:0b:06"}
  - {name: b07, groups: [b], ip: 198.51.100.17/24, mac: "52:54:00:00:0b:07"}
  - {name: b08, groups: [b], ip: 198.51.100.18/24, mac: "52:54:00:00:0b:08"}
  - {name: b09, groups: [b], ip: 198.51.100.19/24, mac: "52:54:00:00:0b:09"}
  - {name: b10, groups: [b], ip: 198.51.100.20/24, mac: "52:54:00:00:0b:10"}
  - {name: b11, groups: [b], ip: 198.51.100.21/24, mac: "52:54:00:00:0b:11"}
  - {name: b12, groups: [b], ip: 198.51.100.22/24, mac: "52:54:00:00:0b:12"}
  - {name: b13, groups: [b], ip: 198.51.100.23/24, mac: "52:54:00:00:0b:13"}
  - {name: b14, groups: [b], ip: 198.51.100.24/24, mac: "52:54:00:00:0b:14"}
  - {name: b15, groups: [b], ip: 198.51.100.25/24, mac: "52:54:00:00:0b:15"}
  - {name: b16, groups: [b], ip: 198.51.100.26/24, mac: "52:54:00:00:0b:16"}
  - {name: b17, groups: [b], ip: 198.51.100.27/24, mac: "52:54:00:00:0b:17"}
  - {name: b18, groups: [b], ip: 198.51.100.28/24, mac: "52:54:00:00:0b:18"}
  - {name: b19, groups: [b], ip: 198.51.100.29/24, mac: "52:54:00:00:0b:19"}
  - {name: b20, groups: [b], ip: 198.51.100.30/24, mac: "52:54:00:00:0b:20"}
