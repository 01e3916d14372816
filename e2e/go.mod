module github.com/parbake/parbake/e2e

go 1.26.0

require (
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/sys v0.51.0
	golang.org/x/tools v0.54.0
)

require golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5
