# Clusters, and the settings to change in them one at a time. node.KEY is set on the last node.
- cluster: |
    version: 1
    name: demo
    os: flatcar
    link: {gateway: 192.0.2.1}
    dns: {nameservers: [192.0.2.53]}
    nodes:
      - {name: cp1, roles: [control-plane], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
      - {name: w1, os: fcos, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}
      - {name: w2, ip: 192.0.2.22/24, mac: "52:54:00:00:00:22"}
    pools: [{name: spot}]
  changes:
    <<: &common
      sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]
      arch: arm64
      network.pods: 10.244.0.0/16
      network.nodePrefix: 23
      link.gateway: 192.0.2.254
      link.interface: eno1
      dns.nameservers: [192.0.2.54]
      dns.search: [corp.example]
      dns.ndots: 3
      dns.timeout: 3
      dns.attempts: 3
      flannel.backend: wireguard
      flannel.vni: 2
      flannel.port: 4789
      flannel.directRouting: true
      flannel.checksumOffload: false
      flannel.version: 0.27.0
      flannel.interface: eth1
      etcd.version: 3.6.1
      host.sysctls: {vm.swappiness: 1}
      host.modules: [rbd]
      host.ntp: [time.example]
      host.timezone: Europe/Oslo
      host.updates: reboot
      host.hosts: {db: 192.0.2.9}
      host.kernelArguments: [quiet]
      host.proxy.https: http://proxy.example:3128
      artifacts.mirror: http://192.0.2.2/artifacts
      artifacts.registries: {docker.io: {mirror: "https://mirror.example", username: a, password: b}}
      node.ip: 192.0.2.23/24
      node.mac: "52:54:00:00:00:23"
      node.keyGeneration: 2
    network.services: 10.96.0.0/16
    dns.domain: demo.local
    dns.clusterOnHost: true
    kubernetes.version: 1.33.7
    kubernetes.endpoint: k8s.example
    kubernetes.certSANs: [api.example]
    kubernetes.proxyMode: ipvs
    kubernetes.maxPods: 100
    kubernetes.nodePortRange: 31000-32000
    kubernetes.extraArgs.apiServer: {v: 2}
    kubernetes.extraArgs.kubelet: {v: 2}
    kubernetes.kubelet: {podPidsLimit: 4096}
    kubernetes.kubeProxy: {oomScoreAdj: -998}
    labels: {rack: a}
    taints: ["a=b:NoSchedule"]
- cluster: |
    version: 1
    name: demo
    os: flatcar
    flannel: {mode: docker}
    link: {gateway: 192.0.2.1}
    dns: {nameservers: [192.0.2.53]}
    nodes:
      - {name: w1, os: fcos, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}
      - {name: e1, roles: [etcd, worker], ip: 192.0.2.22/24, mac: "52:54:00:00:00:22"}
  changes:
    <<: *common
    flannel.etcdPrefix: /other
    flannel.runAs: static-pod
    node.accessIP: 198.51.100.22
    host.selinux: enforcing
    link.routes: [{to: 198.51.100.0/24, via: 192.0.2.2}]
    link.vlan: 7
    link.mtu: 9000
