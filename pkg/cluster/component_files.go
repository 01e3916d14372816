package cluster

// ComponentFiles are files for the control plane's components.
// Each key is a path on the node, and its value is the file to put there.
type ComponentFiles struct {
	// APIServer holds files for kube-apiserver, as `PATH ON THE NODE: FILE`.
	APIServer map[string]string `yaml:"apiServer"`
	// ControllerManager holds files for kube-controller-manager, in the same form.
	ControllerManager map[string]string `yaml:"controllerManager"`
	// Scheduler holds files for kube-scheduler, in the same form.
	Scheduler map[string]string `yaml:"scheduler"`
}

func (l *loader) checkComponentFiles() {}
