package rule

// Manifests is one kind of rule.
var Manifests = &Kind{
	Name:  "manifests",
	Title: "Manifests",
	About: "The control plane applies all of `kubernetes.manifests` with one `kubectl apply --server-side`, and " +
		"repeats that until it succeeds. So the order of objects does not matter, and one that the API server " +
		"refuses keeps `parbake-addons.service` from ever becoming active. " +
		"The rules are tested against `kubectl` and `kube-apiserver`, and the table of APIs is generated from " +
		"the source of each supported minor. " +
		"They check what all objects share and a few common fields, and not the whole `spec` of each kind. " +
		"They cannot see admission webhooks, or what an operator makes once it runs.",
}

// Rules about the files.
var (
	ManifestEmpty = Manifests.errorRule("manifest-empty",
		"No manifest holds an object. One empty file among others is a note.",
		"`kubectl apply` fails, since it has nothing to apply.")
	ManifestNotObject = Manifests.errorRule("manifest-not-object",
		"A document has no `apiVersion` or `kind`, or is a kustomization, or a `List` that is malformed.",
		"kubectl refuses it.")
	ManifestNoSeparator = Manifests.warningRule("manifest-no-separator",
		"An object follows another with no line `---` between them.",
		"kubectl applies one of the two, and drops the other without a word.")
	ManifestDuplicateKey = Manifests.warningRule("manifest-duplicate-key",
		"A map sets one key twice, with different values.",
		"kubectl drops the first value without a word.")
	ManifestNotUTF8 = Manifests.warningRule("manifest-not-utf8",
		"A value is in an encoding other than UTF-8 or UTF-16, such as Latin-1.",
		"Each such character reaches the cluster as U+FFFD.")
)

// Rules about an object's API.
var (
	ManifestAPIRemoved = Manifests.errorRule("manifest-api-removed",
		"The cluster's minor of Kubernetes no longer has an object's `apiVersion`.",
		"kubectl finds no such kind.")
	ManifestAPIUnknown = Manifests.errorRule("manifest-api-unknown",
		"The `apiVersion` or `kind` of a built-in object is misspelt, or newer than the cluster's minor.",
		"kubectl finds no such kind.")
	ManifestAPIOff = Manifests.errorRule("manifest-api-off",
		"An object's API is alpha or beta, and `runtime-config` does not turn it on; or that flag turns it off.",
		"kubectl finds no such kind.")
	ManifestCRDMissing = Manifests.warningRule("manifest-crd-missing",
		"No CustomResourceDefinition or APIService in the manifests serves a custom kind.",
		"The apply fails until something else, such as an operator, defines the kind.")
)

// Rules about an object's fields.
var (
	ManifestName = Manifests.errorRule("manifest-name",
		"An object has no name, or a name or namespace that its kind does not allow.",
		"The API server refuses the object.")
	ManifestMetadataField = Manifests.errorRule("manifest-metadata-field",
		"The `metadata` of an object or a pod template has an unknown field, such as `label`.",
		"The API server refuses the object.")
	ManifestLabel = Manifests.errorRule("manifest-label",
		"The key of a label or annotation, or the value of a label, is too long or has a character that it may not.",
		"The API server refuses the object.")
	ManifestNotString = Manifests.errorRule("manifest-not-string",
		"A name, label, annotation, argument, environment variable or entry of a ConfigMap or Secret is not "+
			"a string. Unquoted, `8080` is a number and `yes` is a boolean.",
		"kubectl or the API server refuses the object.")
	ManifestControlCharacter = Manifests.errorRule("manifest-control-character",
		"A value has a control character between U+007F and U+009F, as text that was encoded twice does.",
		"The API server refuses the object in a server-side apply, even if the manifest escapes the character.")
	ManifestData = Manifests.errorRule("manifest-data",
		"A ConfigMap or Secret has a key that is not a plain file name, `data` or `binaryData` that should be "+
			"base64 and is not, or more than 1 MiB.",
		"The API server refuses the object.")
	ManifestSelector = Manifests.errorRule("manifest-selector",
		"A workload's `matchLabels` do not match its pod template. In `kube-system` it is a warning, "+
			"since the manifest may only amend an object that is there.",
		"The API server refuses the object.")
	ManifestNodePort = Manifests.errorRule("manifest-node-port",
		"A Service's `nodePort` is outside `kubernetes.nodePortRange`.",
		"The API server refuses the Service.")
	ManifestClusterIP = Manifests.warningRule("manifest-cluster-ip",
		"A Service's `clusterIP` is outside `network.services` and every ServiceCIDR in the manifests.",
		"The API server refuses the Service, unless a ServiceCIDR is added in another way.")
	ManifestExported = Manifests.errorRule("manifest-exported",
		"An object has `managedFields`, `uid`, `resourceVersion` or `ownerReferences`, as `kubectl get` prints "+
			"them. Without `managedFields` it is a warning.",
		"The API server refuses `managedFields`, a `uid` in any other cluster, and a `resourceVersion` from the "+
			"second apply on. The garbage collector deletes an object whose owner it does not find.")
)

// Rules about the objects together.
var (
	ManifestNamespaceMissing = Manifests.warningRule("manifest-namespace-missing",
		"An object is in a namespace that neither Kubernetes nor a manifest makes.",
		"The apply fails until something else makes the namespace.")
	ManifestDuplicateObject = Manifests.warningRule("manifest-duplicate-object",
		"An object is defined twice, and the second definition lacks or changes something of the first.",
		"The second replaces the first. They are not merged.")
)
