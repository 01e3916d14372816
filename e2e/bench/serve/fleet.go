package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parbake/parbake/e2e/internal/measure"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// fleet boots every machine at once, from parbake and then from Matchbox.
func (b bench) fleet() error {
	ours, err := b.startParbake("fleet.yaml")
	if err != nil {
		return err
	}
	ourTime, ourMemory, err := bootAll(ours, "/mac/MAC.ipxe")
	if err != nil {
		return fmt.Errorf("parbake: %w", err)
	}
	theirs, err := b.startMatchbox()
	if err != nil {
		return err
	}
	theirTime, theirMemory, err := bootAll(theirs, "/ipxe?mac=MAC")
	if err != nil {
		return fmt.Errorf("matchbox: %w", err)
	}

	ratio := measure.RatioOf(theirTime, ourTime)
	measure.Row(
		fmt.Sprintf("%d machines fetch their scripts and config at once, with no error", fleetSize),
		measure.Seconds(ourTime),
		measure.Megabytes(ourMemory),
		measure.Seconds(theirTime),
		measure.Megabytes(theirMemory),
		ratio.String(),
	)
	b.goals.Add("A fleet is served at least as fast as by Matchbox", ratio.String(), ratio >= 1)
	return nil
}

func (b bench) startMatchbox() (*server, error) {
	// The matchbox of e2e/setup will not do: it is compiled without inlining, which would flatter parbake.
	const command = "github.com/poseidon/matchbox/cmd/matchbox"
	if err := measure.Build(b.path("matchbox"), parbake.Checkout("e2e", "tools"), command); err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	data := b.path("matchbox-data")
	_, err = measure.Time(b.dir, b.path("parbake"), "export", "matchbox", "fleet.yaml",
		"-o", data, "--url", "http://"+address, "--cache", "cache")
	if err != nil {
		return nil, err
	}
	return b.start(address, b.path("matchbox"), "-address", address, "-data-path", data, "-assets-path", data+"/assets")
}

// bootAll makes each machine's three requests, checks that it got its own
// config, and stops the server.
func bootAll(s *server, scriptPath string) (took time.Duration, memory int, err error) {
	defer s.stop()
	took, err = atOnce(fleetSize, func(i int) error {
		var entry, script, config strings.Builder
		if err := errors.Join(
			s.get(s.url+"/boot.ipxe", &entry),
			s.get(s.url+strings.ReplaceAll(scriptPath, "MAC", mac(i)), &script),
		); err != nil {
			return err
		}
		url := find(`ignition\.config\.url=(\S+)`, script.String())
		if err := s.get(strings.ReplaceAll(url, "${mac:hexhyp}", mac(i)), &config); err != nil {
			return err
		}
		if hostname := fmt.Sprintf(`"data:,w%d%%0A"`, i); !strings.Contains(config.String(), hostname) {
			return fmt.Errorf("the config of w%d lacks %s", i, hostname)
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	memory, err = s.peakMemory()
	return took, memory, err
}
