package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/catalog"
)

// upstream reads the publishers' repositories on GitHub. It needs no token, since it does not use the API.
type upstream struct{ mirror string }

var client = &http.Client{Timeout: 2 * time.Minute}

// A document is what a URL holds.
type document struct{ url, text string }

func (d document) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", d.url, fmt.Errorf(format, args...))
}

// find returns the first group of a pattern. If that is missing, upstream has changed its format.
func (d document) find(pattern string) (string, error) {
	match := regexp.MustCompile(pattern).FindStringSubmatch(d.text)
	if match == nil {
		return "", d.errorf("nothing in it matches %s", pattern)
	}
	return match[1], nil
}

func (u upstream) get(hostAndPath string) (document, error) {
	d := document{url: "https://" + hostAndPath}
	if u.mirror != "" {
		d.url = strings.TrimSuffix(u.mirror, "/") + "/" + hostAndPath
	}
	response, err := client.Get(d.url)
	if err != nil {
		return d, d.errorf("%w", errors.Unwrap(err)) // the wrapper repeats the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return d, d.errorf("%s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return d, d.errorf("%w", err)
	}
	d.text = string(body)
	return d, nil
}

func (u upstream) file(repository, revision, path string) (document, error) {
	return u.get("raw.githubusercontent.com/" + repository + "/" + revision + "/" + path)
}

// releaseTag leaves out tags such as v1.2.0-rc.0 and api/v3.6.0.
var releaseTag = regexp.MustCompile(`(?m) refs/tags/v(\d+\.\d+\.\d+)$`)

// releases reads a repository's tags from the list with which git's HTTP protocol begins; see gitprotocol-http(5).
func (u upstream) releases(repository string) (releases, error) {
	refs, err := u.get("github.com/" + repository + ".git/info/refs?service=git-upload-pack")
	if err != nil {
		return nil, err
	}
	var all releases
	for _, match := range releaseTag.FindAllStringSubmatch(refs.text, -1) {
		var v catalog.Version
		if _, err := fmt.Sscanf(match[1], "%d.%d.%d", &v.Major, &v.Minor, &v.Patch); err != nil {
			return nil, refs.errorf("v%s: %w", match[1], err)
		}
		all = append(all, v)
	}
	if all == nil {
		return nil, refs.errorf("it lists no release")
	}
	slices.SortFunc(all, catalog.Version.Compare)
	return all, nil
}

// releases go from old to new, and are never empty.
type releases []catalog.Version

func (r releases) newest() catalog.Version { return r[len(r)-1] }

// newestUpToMinorOf returns the last patch of v's minor, or of the one before if that minor has no release yet.
func (r releases) newestUpToMinorOf(v catalog.Version) catalog.Version {
	nextMinor := catalog.Version{Major: v.Major, Minor: v.Minor + 1}
	i, _ := slices.BinarySearchFunc(r, nextMinor, catalog.Version.Compare)
	return r[max(i-1, 0)]
}

func minorOf(v catalog.Version) string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }
