package components_test

import (
	_ "embed"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
)

const kubeadmPath = "/etc/kubernetes/kubeadm-config.yaml"

// A controlPlane is a folder with the files of a form's node, and a network of its own.
type controlPlane struct {
	settings
	*lab.Network
	root string
	// documents are those of kubeadm's file, by kind.
	documents map[string]object
}

func newControlPlane(t *testing.T, f mistake.Form) controlPlane {
	c := controlPlane{settingsOf(t, f), lab.NewNetwork(t), t.TempDir(), map[string]object{}}
	files := filesOf(t, f)
	for decoder := yaml.NewDecoder(strings.NewReader(files[kubeadmPath])); ; {
		var document object
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		c.documents[document["kind"].(string)] = document
	}
	c.laySettings()

	files[kubeadmPath] = ""
	for _, document := range c.documents {
		files[kubeadmPath] += "---\n" + toYAML(t, document)
	}
	for path, text := range files {
		writeFile(t, filepath.Join(c.root, path), text)
	}
	return c
}

func (c controlPlane) laySettings() {
	c.documents["KubeletConfiguration"] = overlay(c.documents["KubeletConfiguration"], c.Kubelet)
	c.documents["KubeProxyConfiguration"] = overlay(c.documents["KubeProxyConfiguration"], c.KubeProxy)
	for _, key := range []string{"apiServer", "controllerManager", "scheduler"} {
		section := c.documents["ClusterConfiguration"][key].(object)
		flags := section["extraArgs"].([]any)
		given := map[string]string{}
		if c.Keys.FeatureGates != nil {
			given["feature-gates"] = c.Keys.gatesFlag()
		}
		maps.Copy(given, c.ExtraArgs[key])
		for name, value := range given {
			flags = slices.DeleteFunc(flags, func(flag any) bool { return flag.(object)["name"] == name })
			flags = append(flags, object{"name": name, "value": value})
		}
		section["extraArgs"] = flags
	}
}

func (c controlPlane) writeStaticPods() error {
	_, err := c.Try(programPath(c.Version, "kubeadm"),
		"--rootfs="+c.root, "init", "phase", "control-plane", "all", "--config="+kubeadmPath)
	return err
}

// runKubeadm runs the phase with which a node writes its static pods.
func runKubeadm(t *testing.T, f mistake.Form) error { return newControlPlane(t, f).writeStaticPods() }

// validateWithKubeProxy stops kube-proxy after its validation, since it would go on to set the host's sysctls.
func validateWithKubeProxy(t *testing.T, f mistake.Form) error {
	c := newControlPlane(t, f)
	config := filepath.Join(c.root, "kube-proxy.yaml")
	writeFile(t, config, toYAML(t, c.documents["KubeProxyConfiguration"]))
	_, err := c.Try(programPath(c.Version, "kube-proxy"), "--config="+config, "--write-config-to="+config+".out")
	return err
}

type pod struct {
	Spec struct {
		Containers []struct {
			Command      []string
			VolumeMounts []struct {
				Name      string
				MountPath string `yaml:"mountPath"`
				ReadOnly  bool   `yaml:"readOnly"`
			} `yaml:"volumeMounts"`
		}
		Volumes []struct {
			Name     string
			HostPath struct{ Path, Type string } `yaml:"hostPath"`
		}
	}
}

//go:embed pod.sh
var podScript string

// staticPod is the judge that runs the command of kubeadm's pod in a root that has only the pod's volumes.
// It fails if the program exits before it serves, or if the probe fails. A probe runs in the node's root.
func staticPod(program string) mistake.Judge {
	return func(t *testing.T, f mistake.Form) error {
		c := newControlPlane(t, f)
		check(t, c.writeStaticPods())
		var manifest pod
		text := must(os.ReadFile(filepath.Join(c.root, "/etc/kubernetes/manifests", program+".yaml")))(t)
		check(t, yaml.Unmarshal(text, &manifest))

		c.Run(t, "ip", "address", "add", "192.0.2.11/24", "dev", lab.Bridge)
		if program == "kube-apiserver" {
			c.Start(t, "etcd", "--data-dir="+t.TempDir(), "--unsafe-no-fsync", "--heartbeat-interval=10",
				"--election-timeout=50")
		}
		process := c.Start(t, "unshare", slices.Concat(
			[]string{"--mount", "bash", "-c", podScript, "pod.sh", t.TempDir(), programPath(c.Version, program)},
			c.mounts(t, manifest), []string{"--"}, arguments(manifest))...)
		lab.Eventually(t, time.Minute, func() error {
			if !process.Exited() && !strings.Contains(process.Log(), "Serving securely") {
				return errors.New("it neither serves nor exits")
			}
			return nil
		})
		if process.Exited() {
			return errors.New(process.Log())
		}
		return c.probe(t, f.Case.Probe)
	}
}

// mounts lists what pod.sh takes. A file that is missing is left for the program to miss.
func (c controlPlane) mounts(t *testing.T, manifest pod) (words []string) {
	sources := map[string]string{}
	for _, volume := range manifest.Spec.Volumes {
		sources[volume.Name] = filepath.Join(c.root, volume.HostPath.Path)
		if volume.HostPath.Type == "DirectoryOrCreate" {
			check(t, os.MkdirAll(sources[volume.Name], 0o755))
		}
	}
	for _, mount := range manifest.Spec.Containers[0].VolumeMounts {
		if _, err := os.Stat(sources[mount.Name]); err == nil {
			words = append(words, sources[mount.Name], mount.MountPath, strconv.FormatBool(mount.ReadOnly))
		}
	}
	return words
}

// arguments are the pod's, but for the address of etcd.
func arguments(manifest pod) []string {
	args := manifest.Spec.Containers[0].Command[1:]
	for i, arg := range args {
		if strings.HasPrefix(arg, "--etcd-servers=") {
			args[i] = "--etcd-servers=http://127.0.0.1:2379"
		}
	}
	return args
}

// probe runs a script once the API server has told an administrator that it is ready.
func (c controlPlane) probe(t *testing.T, script string) error {
	if script == "" {
		return nil
	}
	const certificates = "etc/kubernetes/ssl/"
	lab.Eventually(t, time.Minute, func() error {
		_, err := c.Try("env", "--chdir="+c.root, "curl", "--silent", "--fail", "--cacert", certificates+"ca.crt",
			"--cert", certificates+"apiserver-kubelet-client.crt", "--key", certificates+"apiserver-kubelet-client.key",
			"https://127.0.0.1:6443/readyz")
		return err
	})
	_, err := c.Try("env", "--chdir="+c.root, "bash", "-e", "-c", script)
	return err
}
