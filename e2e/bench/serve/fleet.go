package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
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

	fmt.Printf("%d machines fetch entry script, script and config at once, with no error\n", fleetSize)
	fmt.Printf("  parbake serve  %7.2f s  %5d MB\n", ourTime.Seconds(), ourMemory/1e6)
	fmt.Printf("  Matchbox       %7.2f s  %5d MB  %.0f times as long\n",
		theirTime.Seconds(), theirMemory/1e6, theirTime.Seconds()/ourTime.Seconds())
	if ourTime > theirTime {
		return errors.New("parbake is slower than Matchbox")
	}
	return nil
}

func (b bench) startMatchbox() (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	data := b.path("matchbox")
	export := exec.Command(b.path("parbake"), "export", "matchbox", b.path("fleet.yaml"),
		"-o", data, "--url", "http://"+address, "--cache", b.path("cache"))
	if out, err := export.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("export matchbox: %w\n%s", err, out)
	}
	return b.start(address, cache.Program("matchbox"), "-address", address, "-data-path", data, "-assets-path", data+"/assets")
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
