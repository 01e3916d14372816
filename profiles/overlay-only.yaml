# Only the Docker overlay, on an etcd that already runs, as one config to merge into those that you generate:
# name the output in your own config's ignition.config.merge.
version: 1
name: overlay
os: flatcar
skip: [hostname, users, network, dns, time, updates]

flannel:
  mode: docker
  etcdPrefix: /coreos.com/network

etcd:
  external:
    endpoints: [https://etcd1.corp.example:2379, https://etcd2.corp.example:2379, https://etcd3.corp.example:2379]
    # Your config puts these on the node. To bake one in instead, give its path here: "ca: etcd-ca.pem".
    ca: {onNode: /etc/ssl/etcd/ca.pem}
    cert: {onNode: /etc/ssl/etcd/client.pem}
    key: {onNode: /etc/ssl/etcd/client-key.pem}

pools:
  - {name: docker-host, maxNodes: 60}
