# A hardened cluster behind a floating address, with audit, OIDC, backups, a firewall and storage nodes.
version: 1
name: demo
os: flatcar                  # or fcos
sshKeys: []

link:
  gateway: 192.0.2.1
dns:
  nameservers: [192.0.2.53]
host:
  firewall:
    trusted: [192.0.2.0/29]  # where you run ssh and kubectl
    allow:
      - ports: [80, 443]     # open to everyone
      - {ports: all, link: storage}

etcd:
  extraArgs: {quota-backend-bytes: "8589934592"}
  backup:
    schedule: daily
    keep: 7
    # command: [scp, $SNAPSHOT, "backup.example:"]   # copies each snapshot away

kubernetes:
  vip: 192.0.2.10            # a free address in the control plane's subnet
  hardening: cis
  audit: {maxAge: 90}
  oidc:
    issuer: https://login.example
    clientID: kubernetes

groups:
  batch:
    kubernetes:
      maxPods: 60
      kubelet:
        systemReserved: {cpu: 100m, memory: 256Mi}
        containerLogMaxSize: 50Mi
      extraArgs: {kubelet: {v: "2"}}
  storage:
    labels: {node-role.kubernetes.io/storage: ""}
    links:
      storage: {interface: eth1}
    disks:
      - {device: "/dev/disk/by-path/pci-0000:03:00.0-nvme-1", mount: /var/lib/storage}

nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd]}
  - {name: cp2, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12", roles: [control-plane, etcd]}
  - {name: cp3, ip: 192.0.2.13/24, mac: "52:54:00:00:00:13", roles: [control-plane, etcd]}
  - {name: b1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21", groups: [batch]}
  - name: s1
    groups: [storage]
    ip: 192.0.2.31/24
    mac: "52:54:00:00:00:31"
    links: {storage: {ip: 203.0.113.31/24}}
