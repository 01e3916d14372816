package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/kubekind"
)

// download returns the folder of a module, given as PATH@VERSION.
func download(module string) (string, error) {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir = os.TempDir() // outside this module, whose go.sum must not change
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go mod download %s: %w\n%s", module, err, out)
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(out, &downloaded)
	return downloaded.Dir, err
}

// discovered reads the discovery documents that Kubernetes records of an API server with everything turned on.
func discovered(minor int) (kinds []kubekind.Kind, err error) {
	dir, err := download(fmt.Sprintf("k8s.io/kubernetes@v1.%d.0", minor))
	if err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "api/discovery/api*__v*.json")) // the pattern is valid
	for _, path := range paths {
		var list struct {
			GroupVersion string
			Resources    []struct {
				Kind, Name string
				Namespaced bool
			}
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &list); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, r := range list.Resources {
			if isSubresource := strings.Contains(r.Name, "/"); !isSubresource {
				kinds = append(kinds, kubekind.Kind{
					APIVersion: list.GroupVersion, Name: r.Kind, Resource: r.Name, Namespaced: r.Namespaced,
				})
			}
		}
	}
	if len(kinds) == 0 {
		return nil, fmt.Errorf("%s has no discovery documents", dir)
	}
	return kinds, nil
}

// withRemovalDates returns the kinds whose types say in which minor they go.
func withRemovalDates(oldest int) (kinds []kubekind.Kind, err error) {
	version := fmt.Sprintf("@v0.%d.0", oldest)
	for _, source := range []struct{ module, packages string }{
		{"k8s.io/api@v0.21.0", "*/v*"}, // still has the types of PodSecurityPolicy
		{"k8s.io/api" + version, "*/v*"},
		{"k8s.io/apiextensions-apiserver" + version, "pkg/apis/*/v*"},
		{"k8s.io/kube-aggregator" + version, "pkg/apis/*/v*"},
	} {
		dir, err := download(source.module)
		if err != nil {
			return nil, err
		}
		paths, _ := filepath.Glob(filepath.Join(dir, source.packages, "zz_generated.prerelease-lifecycle.go"))
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no lifecycle data", dir)
		}
		for _, path := range paths {
			found, err := readLifecycle(path)
			if err != nil {
				return nil, err
			}
			kinds = append(kinds, found...)
		}
	}
	return kinds, nil
}

var (
	groupName = regexp.MustCompile(`GroupName = "(.*)"`)
	removal   = regexp.MustCompile(`func \(in \*(\w+)\) APILifecycleRemoved\(\).*\n\s*return 1, (\d+)`)
)

func readLifecycle(path string) (kinds []kubekind.Kind, err error) {
	dir := filepath.Dir(path)
	register, err := os.ReadFile(filepath.Join(dir, "register.go"))
	if err != nil {
		return nil, err
	}
	group := groupName.FindSubmatch(register)
	if group == nil {
		return nil, fmt.Errorf("%s names no group", dir)
	}
	apiVersion := string(group[1]) + "/" + filepath.Base(dir)

	lifecycle, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := string(lifecycle)
	for _, match := range removal.FindAllStringSubmatch(text, -1) {
		// A type that cannot be listed, such as Scale, is a request and no object.
		if strings.Contains(text, "*"+match[1]+"List)") {
			minor, _ := strconv.Atoi(match[2]) // it is all digits
			kinds = append(kinds, kubekind.Kind{APIVersion: apiVersion, Name: match[1], Removed: minor})
		}
	}
	return kinds, nil
}
