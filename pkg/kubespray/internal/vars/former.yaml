# Values that earlier Kubespray releases and their sample inventories came with.
# Whoever still has one copied it and did not choose it.
dns_setup: true
enable_network_policy: false
etcd_deployment_type: docker
etcd_multiaccess: true
kube_apiserver_bind_address: 0.0.0.0
kube_apiserver_insecure_port: 8080
kube_users: {kube: {pass: "{{ kube_api_pwd }}", role: admin, groups: ["system:masters"]}}
kubeadm_patches: {enabled: false, source_dir: "{{ inventory_dir }}/patches", dest_dir: "{{ kube_config_dir }}/patches"}
metallb_speaker_enabled: true
system_namespace: kube-system
