package disks_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/godbus/dbus/v5"

	"github.com/parbake/parbake/e2e/internal/standin"
)

// A manager answers the one question that Ignition's disks stage has for systemd: whether a device has appeared.
// The real one learns that from udev, which would see every disk of the host, and says no only after 90 seconds.
type manager struct {
	// dir holds the machine's dev.
	dir string

	mu      sync.Mutex
	clients []net.Conn
	jobs    uint32
}

// serveDeviceUnits listens on dir/systemd until the test ends.
func serveDeviceUnits(t *testing.T, dir string) {
	listener, err := net.Listen("unix", filepath.Join(dir, "systemd"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	m := &manager{dir: dir}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go m.serve(client)
		}
	}()
}

func (m *manager) serve(client net.Conn) {
	defer client.Close()
	in := bufio.NewReader(client)
	if standin.GreetDBus(in, client) != nil {
		return
	}
	m.mu.Lock()
	m.clients = append(m.clients, client)
	m.mu.Unlock()
	for {
		call, err := dbus.DecodeMessage(in)
		if err != nil {
			return
		}
		m.answer(client, call)
	}
}

type headers = map[dbus.HeaderField]dbus.Variant

func (m *manager) answer(client net.Conn, call *dbus.Message) {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := headers{dbus.FieldReplySerial: dbus.MakeVariant(call.Serial())}
	if call.Headers[dbus.FieldMember].Value() != "StartUnit" {
		send(client, dbus.TypeMethodReply, reply)
		return
	}
	m.jobs++
	job := dbus.ObjectPath(fmt.Sprintf("/org/freedesktop/systemd1/job/%d", m.jobs))
	send(client, dbus.TypeMethodReply, reply, job)

	name, result := call.Body[0].(string), "done"
	device := unit.UnitNamePathUnescape(strings.TrimSuffix(name, ".device"))
	if _, err := os.Stat(filepath.Join(m.dir, device)); err != nil {
		result = "timeout"
	}
	// Ignition listens for signals on a second connection.
	for _, listener := range m.clients {
		send(listener, dbus.TypeSignal, headers{
			dbus.FieldPath:      dbus.MakeVariant(dbus.ObjectPath("/org/freedesktop/systemd1")),
			dbus.FieldInterface: dbus.MakeVariant("org.freedesktop.systemd1.Manager"),
			dbus.FieldMember:    dbus.MakeVariant("JobRemoved"),
		}, m.jobs, job, name, result)
	}
}

// send ignores a client that has gone.
func send(client net.Conn, kind dbus.Type, fields headers, body ...any) {
	if len(body) > 0 {
		fields[dbus.FieldSignature] = dbus.MakeVariant(dbus.SignatureOf(body...))
	}
	message := dbus.Message{Type: kind, Headers: fields, Body: body}
	_ = message.EncodeTo(client, binary.LittleEndian)
}
