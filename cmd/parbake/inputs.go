package main

import (
	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// inputsOf lists the files that no output of a command on this cluster may replace.
func (a *app) inputsOf(c *cluster.Cluster) output.Inputs {
	var inputs output.Inputs
	for _, input := range compile.Inputs(c) {
		inputs = append(inputs, output.Input(input))
	}
	return append(inputs, fileInput(a.secretsPath, "the file given to --secrets")...)
}

// fileInput is the input that a flag names, if it names any.
func fileInput(path, role string) output.Inputs {
	switch path {
	case "":
		return nil
	case "-":
		path = "/dev/stdin" // which the shell may have opened on a file
	}
	return output.Inputs{{Path: path, Role: role}}
}
