package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/initrd"
	"github.com/parbake/parbake/pkg/image"
	"github.com/parbake/parbake/pkg/project"
)

// These tests hold what a Go program gets from pkg/project against what the commands write.

const clusterForEveryMedium = `
version: 1
name: demo
os: flatcar
host: {kernelArguments: [nosmt]}
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: live, mac: "52:54:00:00:00:21"}
  - name: installed
    installDisk: /dev/sda
    install: {kernelArguments: [console=ttyS1]}
`

func openNewProject(t *testing.T) *project.Project {
	t.Chdir(t.TempDir())
	stock, err := initrd.Gzip("usr.squashfs", nil)
	err = errors.Join(err,
		os.WriteFile("stock.cpio", stock, 0o644),
		os.WriteFile("cluster.yaml", []byte(clusterForEveryMedium), 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.Open("cluster.yaml", project.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// stdoutOf runs a command line, which must succeed.
func stdoutOf(t *testing.T, line string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	a := &app{stdout: &stdout, stderr: &stderr}
	if code := a.run(t.Context(), strings.Fields(line)); code != 0 {
		t.Fatalf("parbake %s: exit code %d\n%s", line, code, &stderr)
	}
	return stdout.Bytes()
}

func TestAProgramGetsTheConfigThatACommandWrites(t *testing.T) {
	p := openNewProject(t)
	for _, test := range []struct {
		node          string
		medium        project.Medium
		command, file string
	}{
		{"cp1", project.Disk, "build cluster.yaml -o out", "out/cp1.ign"},
		{"installed", project.Disk, "export packer cluster.yaml -o packer", "packer/configs/installed.ign"},
		{"live", project.Disk, "export userdata cluster.yaml --platform qemu -o qemu", "qemu/live.ign"},
		{"live", project.Live, "export ipxe cluster.yaml --url http://192.0.2.2 -o ipxe", "ipxe/configs/live.ign"},
	} {
		config, err := p.Config(t.Context(), test.node, test.medium)
		if err != nil {
			t.Fatal(err)
		}
		stdoutOf(t, test.command)
		if written, err := os.ReadFile(test.file); !bytes.Equal(config.Ignition, written) {
			t.Errorf("%s differs from the config of %s for %s (%v)", test.file, test.node, test.medium, err)
		}
	}
}

func TestAProgramGetsTheConfigAndKernelArgumentsThatAreBaked(t *testing.T) {
	p := openNewProject(t)
	for _, test := range []struct {
		medium         project.Medium
		flag, argument string
	}{
		{medium: project.Live, argument: "nosmt"},
		{medium: project.Installer, flag: "--install", argument: "console=ttyS1"},
	} {
		config, err := p.Config(t.Context(), "installed", test.medium)
		if err != nil {
			t.Fatal(err)
		}
		printed := stdoutOf(t, "bake cluster.yaml installed --image stock.cpio -o a.img --format json "+test.flag)
		if baked, err := image.Read(t.Context(), "a.img"); !bytes.Equal(config.Ignition, baked) {
			t.Errorf("the image holds another config than that for %s (%v)", test.medium, err)
		}

		var result struct{ Images []image.Result }
		if err := json.Unmarshal(printed, &result); err != nil {
			t.Fatal(err)
		}
		ofCommand := result.Images[0].KernelArguments
		if !slices.Equal(config.KernelArguments, []string{test.argument}) ||
			!slices.Equal(ofCommand, []string{"flatcar.first_boot=1", test.argument}) {
			t.Errorf("%s: the program got %q, and the command %q", test.medium, config.KernelArguments, ofCommand)
		}
	}
}

func TestAProgramGetsTheKubeconfigThatTheCommandPrints(t *testing.T) {
	kubeconfig, err := openNewProject(t).Kubeconfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(kubeconfig, stdoutOf(t, "kubeconfig cluster.yaml")) {
		t.Error("they differ")
	}
}
