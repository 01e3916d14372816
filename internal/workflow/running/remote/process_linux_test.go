package remote

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestSSHEndsWhenItsParentIsKilled(t *testing.T) {
	if os.Getenv("PARBAKE_TEST_FIFO") != "" { // this is the parent
		_, err := Dial(t.Context(), somewhere, Options{})
		t.Fatal(err)
	}
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	// Like an ssh that is still connecting, it does not look at its input.
	fakePrograms(t, map[string]string{"ssh": `exec sleep infinity 3>"$PARBAKE_TEST_FIFO"`})
	parent := exec.Command(os.Args[0], "-test.run="+t.Name())
	parent.Env = append(os.Environ(), "PARBAKE_TEST_FIFO="+fifo)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	held, err := os.Open(fifo) // returns once ssh runs
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if _, err := io.ReadAll(held); err != nil { // returns once ssh has ended
		t.Error(err)
	}
}
