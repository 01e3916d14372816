package project_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	// Open takes the path of a cluster file. Parse takes its text as well.
	p, err := project.Parse(filepath.Join(dir, "cluster.yaml"), []byte(`
version: 1
name: demo
os: flatcar
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1, host: {kernelArguments: [nosmt]}}
`), project.Options{
		Report: func(problem diag.Problem) { log.Print(problem) },
	})
	if err != nil {
		panic(err)
	}

	// This is the cluster's first use, so it gets its secrets and its lock.
	config, err := p.Config(context.Background(), "w1", project.Live)
	if err != nil {
		panic(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "w1.ign"), config.Ignition, 0o600); err != nil {
		panic(err)
	}
	fmt.Println("kernel arguments:", config.KernelArguments)

	files, _ := os.ReadDir(dir)
	for _, file := range files {
		fmt.Println(file.Name())
	}
	// Output:
	// kernel arguments: [nosmt]
	// .gitignore
	// cluster.lock
	// cluster.secrets.yaml
	// w1.ign
}

func ExampleError() {
	_, err := project.Parse("cluster.yaml", []byte(`version: 1
name: demo
os: flatcat
nodes: [{name: cp1, roles: [control-plane], ip: 192.0.2.11}]
`), project.Options{})

	if refused, ok := errors.AsType[*project.Error](err); ok {
		first := refused.Problems[0]
		fmt.Println(first.Position, first.Key)
	}
	// Output: cluster.yaml:3:5 os
}
