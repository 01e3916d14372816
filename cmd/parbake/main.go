// Command parbake compiles a cluster file into Ignition configs for Flatcar and
// Fedora CoreOS, and bakes them into images.
package main

import "os"

func main() {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(untilSignal(), os.Args[1:]))
}
