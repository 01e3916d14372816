package rule

// Containers is one kind of rule.
var Containers = &Kind{
	Name:  "containers",
	Title: "containerd and Docker",
}

// The rules.
var (
	DockerBridge = Containers.errorRule("docker-bridge",
		"A drop-in or a key that loses or repeats flannel's `--bip`.",
		"dockerd does not start, or misses the overlay.")
	DockerConfig = Containers.errorRule("docker-config",
		"A `daemon.json` that is not JSON, or repeats a flag.",
		"dockerd does not start.")
	DockerLiveRestore = Containers.warningRule("docker-live-restore",
		"`live-restore` in `daemon.json`.",
		"Docker keeps its old subnet when the lease changes.")
)
