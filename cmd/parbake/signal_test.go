package main

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
)

func TestAnInterruptedCommandWritesNoFolder(t *testing.T) {
	openNewProject(t)
	// With the secrets and the lock in place, each command goes straight to its own work.
	stdoutOf(t, "kubeconfig cluster.yaml")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, command := range []string{
		"build",
		"export ipxe --url http://192.0.2.2",
		"export matchbox --url http://192.0.2.2",
		"export packer",
		"export userdata --platform qemu",
	} {
		a := &app{stdout: io.Discard, stderr: io.Discard}
		code := a.run(interrupted, strings.Fields(command+" cluster.yaml -o out"))
		if _, err := os.Stat("out"); err == nil || code != exitRefused {
			t.Fatalf("%s: exit code %d; looking for its folder: %v", command, code, err)
		}
	}
}
