package remote

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"
)

// serveScript is the other end of what this file writes and reads.
//
//go:embed serve.sh
var serveScript string

// loginCommand is all that sudo and the node's list of processes see. It reads serveScript from the connection.
func loginCommand() string {
	return fmt.Sprintf(`sudo -n bash --norc -c 'read -rN %d && eval "$REPLY"' parbake`, len(serveScript))
}

// A verb tells serveScript what a request's bytes are.
type verb string

const (
	verbMark  verb = "mark"
	verbLock  verb = "lock"
	verbBeat  verb = "beat"
	verbArg   verb = "arg"
	verbInput verb = "input"
	verbRun   verb = "run"
)

// lockedCode is the exit code that answers verbLock if another session has the lock.
const lockedCode = 75

func appendRequest(requests []byte, v verb, data string) []byte {
	return fmt.Appendf(requests, "%s %d\n%s", v, len(data), data)
}

// inputPiece is small enough to arrive between two heartbeats, on any link that is of use.
const inputPiece = 32 << 10

// A variable of bash cannot hold a NUL, so input travels in the form that printf %b reads.
var inputEscaper = strings.NewReplacer(`\`, `\\`, "\x00", `\0000`)

// encode puts the script last, so that a command that has arrived only in part never starts.
func (c Command) encode() ([]byte, error) {
	hasNUL := func(text string) bool { return strings.Contains(text, "\x00") }
	if hasNUL(c.Script) || slices.ContainsFunc(c.Args, hasNUL) {
		return nil, errors.New("a command or its argument holds a NUL byte, which bash cannot take")
	}
	var requests []byte
	for _, arg := range c.Args {
		requests = appendRequest(requests, verbArg, arg)
	}
	for piece := range slices.Chunk(c.Input, inputPiece) {
		requests = appendRequest(requests, verbInput, inputEscaper.Replace(string(piece)))
	}
	return appendRequest(requests, verbRun, c.Script), nil
}

// A limit is the most bytes that one part of an answer may have.
type limit int

const (
	outputLimit limit = 256 << 20
	errorsLimit limit = 16 << 20
	// greetingLimit is for what the login shell prints before serveScript starts.
	greetingLimit limit = 1 << 20
)

type tooLongError struct{ limit limit }

func (e tooLongError) Error() string {
	return "its answer is longer than " + units.BytesSize(float64(e.limit))
}

type answer struct {
	output []byte
	code   int
	errors string
}

func readAnswer(r *bufio.Reader, mark string, most limit) (*answer, error) {
	output, err := readUntil(r, "\x00"+mark+"\x00", most)
	if err != nil {
		return nil, err
	}
	digits, err := readUntil(r, "\x00", errorsLimit)
	if err != nil {
		return nil, err
	}
	code, err := strconv.Atoi(string(digits))
	if err != nil {
		return nil, fmt.Errorf("its answer has %.20q in place of an exit code", digits)
	}
	stderr, err := readUntil(r, "\x00", errorsLimit)
	if err != nil {
		return nil, err
	}
	return &answer{output: output, code: code, errors: string(stderr)}, nil
}

// readUntil returns what comes before end, which ends in a NUL.
func readUntil(r *bufio.Reader, end string, most limit) ([]byte, error) {
	var text []byte
	suffix := []byte(end)
	for len(text) <= int(most) {
		piece, err := r.ReadSlice(0)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		text = append(text, piece...)
		if before, found := bytes.CutSuffix(text, suffix); found {
			return before, nil
		}
	}
	return nil, tooLongError{most}
}
