package triage

import (
	"slices"
	"sync"
)

const (
	byFiles      = "write the file with kubernetes.files, then add the flag to kubernetes.extraArgs"
	forDownloads = "for downloads; see parbake fetch and artifacts"
)

// rules go from the particular to the general, and the first that fits speaks.
// They are compiled on first use, so that other commands do not pay for them.
var rules = sync.OnceValue(func() []rule {
	return slices.Concat(singleSettings(), networkPlugins(), features(), playbookMechanics(), byComponent())
})

func singleSettings() []rule {
	return []rule{
		notNeeded("for SSH and Ansible",
			`ansible_* bastion_* ssh_* use_bastion unsafe_show_logs ignore_assert_errors ping_access_ip`),
		notNeeded("parbake always runs containerd",
			`container_manager_on_localhost cri_socket deploy_container_engine`),
		unsupported("parbake always runs containerd; "+
			"images and pods need no change, unless they use the runtime's socket",
			`container_manager`),
		notNeeded("etcd is always a service on the host",
			`etcd_deployment_type etcd_kubeadm_enabled etcd_member_name etcd_multiaccess`),
		unsupported("the API server listens on 6443; "+
			"offer another port on a load balancer and name it in kubernetes.endpoint",
			`kube_apiserver_port`),
		notNeeded("nodes reach the API server without a local proxy",
			`loadbalancer_apiserver_* nginx_* haproxy_* use_localhost_as_kubeapi_loadbalancer`),
		notNeeded("kubeadm chooses the address in network.services",
			`kube_apiserver_ip skydns_server* dns_server dnsmasq_dns_server`),
		notNeeded("certificates last ten years",
			`auto_renew_certificates* certificates_* kube_*cert_validity_period force_*cert*
			kubeadm_upgrade_auto_cert_renewal`),
		notNeeded("host.updates is off unless you turn it on", `coreos_locksmithd_disable coreos_auto_upgrade`),
		notNeeded("parbake always encrypts Secrets in etcd", `kube_encrypt_secret_data kube_encrypt_token`),
		notNeeded("parbake makes its own keys and tokens",
			`kubeadm_certificate_key* kubeadm_token kube_api_pwd cert_management`),
		notNeeded("run parbake kubeconfig instead", `kubeconfig_localhost* kubectl_localhost`),
		notNeeded("parbake runs no node-local DNS cache", `enable_nodelocaldns`),
		notNeeded("parbake works this out for each node",
			`kubelet_load_modules remove_default_searchdomains no_proxy_exclude_workers`),
		notNeeded("empty, or set for hosts that run only etcd", `kube_version node_labels node_taints`),
		unsupported("mount the disk at /var/lib/etcd with disks", `etcd_data_dir`),
		unsupported("mount the disk at /var/lib/containerd with disks", `containerd_storage_dir`),
		unsupported("add the certificate to host.caCertificates", `https_proxy_cert_file`),
		unsupported("parbake makes the authorities; put yours in the secrets file before the first build",
			`kube_external_ca_mode`),
		notNeeded("Kubernetes has dropped it",
			`kube_apiserver_insecure_* kube_controller_pod_eviction_timeout dynamic_kubelet_configuration*
			default_kubelet_config_dir`),
		unsupported("Kubernetes has dropped it; use Pod Security admission",
			`podsecuritypolicy_*`).whenOn("podsecuritypolicy_enabled"),
		unsupported("Kubernetes has dropped passwords; use parbake kubeconfig or OIDC",
			`kube_users kube_basic_auth`).whenOn("kube_basic_auth"),
		unsupported("kubeadm's default stays, by which anonymous clients see only health and version; "+
			"the kubelet's probes need that, so limit it with the flag authentication-config, not anonymous-auth",
			`kube_api_anonymous_auth remove_anonymous_access`),
		notNeeded("each component has a list of its own", `kube_feature_gates`),
		unsupported("parbake runs only some of kubeadm's phases, and gives it no gates", `kubeadm_feature_gates`),
		unsupported("flags change with each release; copy those that still exist to kubernetes.extraArgs",
			`kubelet_node_custom_flags apiserver_custom_flags controller_mgr_custom_flags scheduler_custom_flags`),
	}
}

func networkPlugins() []rule {
	return []rule{
		plugin(`calico_* calicoctl_* typha_* peer_with_* global_as_num nat_outgoing* local_as ipip ipip_mode`,
			"calico", "canal"),
		plugin(`cilium_*`, "cilium"),
		plugin(`weave_*`, "weave"),
		plugin(`canal_*`, "canal"),
		plugin(`contiv_*`, "contiv"),
		plugin(`kube_ovn_*`, "kube-ovn"),
		plugin(`kube_router_*`, "kube-router"),
		plugin(`macvlan_* enable_nat_default_gateway`, "macvlan"),
		plugin(`custom_cni_*`, "custom_cni"),
		notNeeded(forDownloads, `flannel_*image_* flannel_cni_version`),
		notNeeded("flannel uses the node's ip or accessIP", `flannel_public_ip`),
		notNeeded("empty, or set for hosts that run only etcd",
			`flannel_interface*`).when("kube_network_plugin", "flannel"),
		unsupported("change flannel's DaemonSet once the cluster is up",
			`flannel_*`).when("kube_network_plugin", "flannel"),
	}
}

func features() []rule {
	return []rule{
		addon(`multus_*`, "kube_network_plugin_multus"),
		addon(`helm_version helm_stable_repo_url`, "helm_enabled"),
		addon(`registry_(namespace|storage_*|disk_size|service_*|port|replica_count)
			registry_(tls_secret|htpasswd|config|ingress_*)`,
			"registry_enabled"),
		addon(`metrics_server_*`, "metrics_server_enabled"),
		addon(`metallb_*`, "metallb_enabled"),
		addon(`ingress_nginx_* ingress_publish_status_address`, "ingress_nginx_enabled"),
		addon(`alb_ingress_*`, "ingress_alb_enabled"),
		addon(`cert_manager_*`, "cert_manager_enabled"),
		addon(`argocd_*`, "argocd_enabled"),
		addon(`dashboard_*`, "dashboard_enabled"),
		addon(`krew_*`, "krew_enabled"),
		addon(`netcheck*`, "deploy_netchecker"),
		addon(`gateway_api_*`, "gateway_api_enabled"),
		addon(`local_path_provisioner_*`, "local_path_provisioner_enabled"),
		addon(`local_volume_provisioner_*`, "local_volume_provisioner_enabled"),
		addon(`cephfs_provisioner_*`, "cephfs_provisioner_enabled"),
		addon(`rbd_provisioner_*`, "rbd_provisioner_enabled"),
		addon(`node_feature_discovery_*`, "node_feature_discovery_enabled"),
		addon(`nvidia_*`, "nvidia_accelerator_enabled"),
		addon(`kata_*`, "kata_containers_enabled"),
		addon(`gvisor_*`, "gvisor_enabled"),
		addon(`istio_*`, "istio_enabled"),
		addon(`elasticsearch_* kibana_* fluentd_*`, "efk_enabled"),
		addon(`storage_classes expand_persistent_volumes`, "persistent_volumes_enabled"),
		unsupported("give the certificate in kubernetes.oidc.ca", `kube_oidc_ca_*`).whenOn("kube_oidc_auth"),
		unsupported("set it in kubernetes.oidc", `kube_oidc_*`).whenOn("kube_oidc_auth"),
		unsupported("a node has one accessIP, which is IPv4; make its ip6 reachable instead",
			`ip6 access_ip6 kube_*_ipv6 enable_dual_stack_networks`).whenOn("ipv6_stack"),
		unsupported("set it in kubernetes.kubelet.clusterDNS", `manual_dns_server`).when("dns_mode", "manual"),
		unsupported("kubernetes.vip floats one address for the API; "+
			"for Services or BGP, add kube-vip's DaemonSet and RBAC to kubernetes.manifests",
			`kube_vip_*`).whenOn("kube_vip_enabled"),
		unsupported("parbake runs no node-local DNS cache; add one with kubernetes.manifests",
			`nodelocaldns_* enable_nodelocaldns_secondary`).whenOn("enable_nodelocaldns"),
		unsupported("set it in kubernetes.audit",
			`kubernetes_audit audit_log_* audit_policy_*`).whenOn("kubernetes_audit"),
		unsupported("it needs a file on the node; "+byFiles,
			`kubernetes_audit_webhook audit_webhook_* kube_webhook_* kube_token_auth kube_pod_security_*
			kube_apiserver_admission_*`),
		unsupported("list each file in kubernetes.files, which writes and mounts it", `*_extra_volumes`),
		unsupported("set it in /etc/systemd/timesyncd.conf.d or /etc/chrony.conf with butane",
			`ntp_*`).whenOn("ntp_enabled"),
	}
}

func playbookMechanics() []rule {
	return []rule{
		notNeeded(forDownloads,
			`download* *_download_url *_image_repo *_image_tag *_checksum *_checksums *_binary_url files_repo
			registry_host github_url dl_k8s_io_url storage_googleapis_url get_helm_url skip_downloads
			retry_stagger k8s_image_pull_policy image_arch`),
		notNeeded("for packages, which these systems do not install",
			`*_repo *_repo_* *_rpm_* yum_* apt_* pkg_* rh_* rhel_* centos_* ubuntu_* epel_* fedora_* use_oracle_*
			kernel_upgrade system_upgrade* allow_unsupported_distribution_setup skip_http_proxy_on_os_packages
			disable_fapolicyd`),
		notNeeded("os names the system", `bootstrap_os is_fedora_coreos`),
		notNeeded("parbake chooses its own paths and owners",
			`*_dir *_dirs kube_owner kube_cert_group *_bin_owner sysctl_file_path kube_resolv_conf
			kubelet_cgroup_driver`),
		notNeeded("for how the playbooks run",
			`*_deployment_type kubeadm_enabled kubeadm_control_plane* kubeadm_*timeout kubeadm_*upload_certs
			skip_non_kubeadm_warning skip_dnsmasq *_retries drain_* upgrade_* reset_* discovery_timeout
			minimal_*_memory_mb populate_* rbac_enabled disable_swap`),
		notNeeded("the system or the lock decides the version",
			`(containerd|runc|crictl|nerdctl|cni|docker|kubeadm|kubectl|kubelet|coredns|pod_infra)_version`),
		unsupported("give the registry's authority in artifacts.registries.HOST.ca, or an http:// mirror",
			`*_insecure_registries crio_registries* crio_registry_auth`),
		notNeeded("for Docker or CRI-O, which do not run here", `docker_* crio_*`),
	}
}

func byComponent() []rule {
	return []rule{
		unsupported("install the provider's controller and storage driver with kubernetes.manifests, "+
			"and set cloud-provider: external in kubernetes.extraArgs.kubelet",
			`cloud_provider external_* openstack_* cinder_* vsphere_* azure_* aws_* gcp_* oci_* upcloud_* *_csi_*
			csi_*`),
		unsupported("kubeadm sets up CoreDNS; change its ConfigMap or Deployment once the cluster is up",
			`coredns_* enable_coredns_* dns_* enable_dns_autoscaler`),
		unsupported("add a drop-in for containerd's configuration with butane",
			`containerd_* runc_* crun_* youki_* nri_* enable_cdi`),
		unsupported("set the matching flag in etcd.extraArgs", `etcd_*`),
		unsupported("kubeadm sets the resources of the control plane's pods; "+
			"reserve room for them in kubernetes.kubelet",
			`kube_*_(cpu|memory)_(limit|requests) kubeadm_patches*`),
		unsupported("with kubernetes.hardening: cis, kubelets have certificates that the API server verifies",
			`kubelet_rotate_server_certificates`),
		unsupported("set the matching field in kubernetes.kubeProxy", `kube_proxy_*`),
		unsupported("set the matching field in kubernetes.kubelet",
			`kubelet_* kube_*reserved* system_*reserved* eviction_*`),
		unsupported("set the matching flag in kubernetes.extraArgs",
			`kube_apiserver_* kube_api_* kube_controller_* kube_scheduler_* kube_log_level kube_profiling
			authorization_modes`),
	}
}
