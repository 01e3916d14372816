# A stand-in for a replacement of kube-proxy, such as Cilium. It has what they all have: the host's network, and the
# API server's own address. It serves only IPv4 cluster addresses. flannel's image has iptables, and the node kubectl.
apiVersion: v1
kind: ServiceAccount
metadata: {name: service-proxy, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: service-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: service-proxy, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: service-proxy, namespace: kube-system}
data:
  # One line for each endpoint of each port of a Service.
  routes.tmpl: |
    {{range $service := .items}}{{if eq .kind "Service"}}
      {{range $slice := $.items}}{{if eq .kind "EndpointSlice"}}
        {{if eq (index .metadata.labels "kubernetes.io/service-name") $service.metadata.name}}
          {{range $port := $service.spec.ports}}{{range $slice.endpoints}}
            {{$service.spec.clusterIP}} {{$port.protocol}} {{$port.port}} {{index .addresses 0}}:{{$port.targetPort}}
          {{end}}{{end}}
        {{end}}
      {{end}}{{end}}
    {{end}}{{end}}
  run.sh: |
    set -e
    # rules [MATCH]
    rules() {
      echo "$routes" | grep : | while read -r address protocol port endpoint; do
        echo "-A STAND-IN -d $address -p $protocol --dport $port $1 -j DNAT --to-destination $endpoint"
      done
    }
    if iptables -t nat -N STAND-IN; then
      iptables -t nat -A OUTPUT -j STAND-IN
      iptables -t nat -A PREROUTING -j STAND-IN
      iptables -t nat -A POSTROUTING -m conntrack --ctstate DNAT -j MASQUERADE
    fi
    while routes=$(/host-bin/kubectl get services,endpointslices -A -o go-template-file=/config/routes.tmpl); do
      {
        printf '*nat\n:STAND-IN - [0:0]\n'
        rules '-m statistic --mode random --probability 0.5'
        rules
        echo COMMIT
      } | iptables-restore --noflush
      sleep 2
    done
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: service-proxy, namespace: kube-system}
spec:
  selector: {matchLabels: {app: service-proxy}}
  template:
    metadata: {labels: {app: service-proxy}}
    spec:
      hostNetwork: true
      serviceAccountName: service-proxy
      tolerations: [{operator: Exists}]
      containers:
        - name: proxy
          image: "@IMAGE@"
          command: [sh, /config/run.sh]
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: control-plane.demo.internal}
            - {name: KUBERNETES_SERVICE_PORT, value: "6443"}
          securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: bin, mountPath: /host-bin, readOnly: true}
      volumes:
        - {name: config, configMap: {name: service-proxy}}
        - {name: bin, hostPath: {path: /opt/bin}}
