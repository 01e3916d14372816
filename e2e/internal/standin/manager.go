package standin

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

// serveVersion returns a socket that stands for the systemd of the vendors' initramfs.
// Ignition asks that for its version whenever a config enables an instance of a template.
func serveVersion(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "manager") //nolint:usetesting // a socket's path must be short
	if err != nil {
		tb.Fatal(err)
	}
	socket := filepath.Join(dir, "private")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		listener.Close()
		os.Remove(dir)
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answerWithVersion(conn)
		}
	}()
	return socket
}

// answerWithVersion gives each call the same answer.
func answerWithVersion(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	if GreetDBus(in, conn) != nil {
		return
	}
	version := dbus.MakeVariant("257")
	for {
		call, err := dbus.DecodeMessage(in)
		if err != nil {
			return
		}
		reply := dbus.Message{Type: dbus.TypeMethodReply, Body: []any{version}}
		reply.Headers = map[dbus.HeaderField]dbus.Variant{
			dbus.FieldReplySerial: dbus.MakeVariant(call.Serial()),
			dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(version)),
		}
		if reply.EncodeTo(conn, binary.LittleEndian) != nil {
			return
		}
	}
}

// GreetDBus goes through D-Bus's handshake, as a server that lets anyone in.
func GreetDBus(in *bufio.Reader, out io.Writer) error {
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		reply := "ERROR"
		switch line = strings.Trim(line, "\x00\r\n"); {
		case line == "BEGIN":
			return nil
		case line == "AUTH":
			reply = "REJECTED EXTERNAL"
		case strings.HasPrefix(line, "AUTH "):
			reply = "OK " + strings.Repeat("0", 32)
		}
		if _, err := fmt.Fprintf(out, "%s\r\n", reply); err != nil {
			return err
		}
	}
}
