package main

import (
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/parbake/parbake/e2e/internal/measure"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

const butaneModule = "github.com/coreos/butane"

// buildPeers compiles both peers as parbake is compiled.
// The butane of e2e/setup will not do: it is compiled without inlining, which would flatter parbake.
func buildPeers(dir string) error {
	library := filepath.Join(dir, "library")
	err := errors.Join(
		measure.Build(filepath.Join(dir, "butane"), parbake.Checkout(), butaneModule+"/internal"),
		measure.Build(library, parbake.Checkout("e2e"), "./bench/build/library"),
	)
	if err != nil {
		return err
	}
	ours, err := butaneVersion(filepath.Join(dir, "parbake"))
	if err != nil {
		return err
	}
	theirs, err := butaneVersion(library)
	if err != nil {
		return err
	}
	if ours != theirs {
		return fmt.Errorf("parbake has Butane %s and its peer has %s; require %[1]s in e2e/go.mod", ours, theirs)
	}
	return nil
}

func butaneVersion(program string) (string, error) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", err
	}
	for _, module := range info.Deps {
		if module.Path == butaneModule {
			return module.Version, nil
		}
	}
	return "", fmt.Errorf("%s does not contain %s", program, butaneModule)
}

const (
	sources     = outputs + "/sources"
	fromLibrary = outputs + "/library"
	fromLoop    = outputs + "/loop"
)

// preparePeers writes the plain fleet's .bu files, off the clock.
func (r *result) preparePeers() error {
	_, err := measure.Time(r.dir, r.program("parbake"), "build", plainFile, "-o", sources, "--butane")
	return errors.Join(err, os.Mkdir(filepath.Join(r.dir, fromLoop), 0o700))
}

// finishPeers times the library, and checks off the clock that both peers did the same job as parbake.
func (r *result) finishPeers() (err error) {
	r.library, err = measure.Time(r.dir, r.program("library"), sources, fromLibrary)
	if err != nil {
		return err
	}
	return errors.Join(r.checkSame(fromLibrary), r.checkSame(fromLoop))
}

// timeLoop runs butane on one round's share of the nodes. The loop takes minutes, and a machine's speed
// drifts in that time, so it takes turns with the builds that it is compared with.
func (r *result) timeLoop(round int) error {
	if !r.withPeers {
		return nil
	}
	for i := round; i < r.nodes; i += runs {
		from := filepath.Join(sources, nodeName(i)+".bu")
		to := filepath.Join(fromLoop, nodeName(i)+".ign")
		took, err := measure.Time(r.dir, r.program("butane"), "-o", to, from)
		if err != nil {
			return err
		}
		r.loop += took
	}
	return nil
}

// checkSame compares a peer's configs with parbake's, as JSON values.
func (f fleet) checkSame(output string) error {
	for i := range f.nodes {
		ours, err := f.decodedConfig(reference, i)
		if err != nil {
			return err
		}
		theirs, err := f.decodedConfig(output, i)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(ours, theirs) {
			return fmt.Errorf("the %s and parbake give different configs for %s", filepath.Base(output), nodeName(i))
		}
	}
	return nil
}

func (f fleet) decodedConfig(output string, i int) (any, error) {
	data, err := f.config(output, i)
	if err != nil {
		return nil, err
	}
	var value any
	err = json.Unmarshal(data, &value)
	return value, err
}
